"""orbseek beside its peers. Run `./dev python -m benchmarks --help`, on an idle machine."""
