"""Tests against a real Apache Kafka broker. `./dev test kafka` installs it and runs them."""
