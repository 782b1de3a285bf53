from orbseek.cli import main

main()
