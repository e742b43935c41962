"""The benchmark harness behind `./dev bench`."""
