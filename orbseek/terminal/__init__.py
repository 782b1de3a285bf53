"""All that is printed: hits, reports, progress and the prompt. Results go to stdout, and progress
and notices to stderr. Text from pages and users passes through `orbcore.text.printable`."""
