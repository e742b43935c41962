# shellcheck shell=bash
# Installs Java and Apache Kafka for tests and benchmarks. Sourced by ./dev, after environment.sh.

: "${root:?}" "${cache:?}"
java_packages=(openjdk=21 maven=3.9)
java_prefix=$cache/java-$(sha256sum <<<"${java_packages[*]}" | cut -c1-12)

# fetch_jars POM FOLDER
fetch_jars() {
  local system_trust=/etc/ssl/certs/java/cacerts options=()
  if [[ -d $2 ]]; then return; fi
  say "Installing the libraries of ${1#"$root/"} into $2, once"
  # This Java has a list of authorities of its own, which lacks any that the machine's owner added.
  if [[ -f $system_trust ]]; then options=("-Djavax.net.ssl.trustStore=$system_trust"); fi
  MAVEN_OPTS="${options[*]} ${MAVEN_OPTS-}" "$java_prefix/bin/mvn" --batch-mode --quiet --file "$1" \
    "-Dmaven.repo.local=$cache/maven" "-DoutputDirectory=$2.partial" -DincludeScope=runtime \
    dependency:copy-dependencies >&2
  mv "$2.partial" "$2"
}

# use_jars VARIABLE POM exports the folder that holds what the POM depends on, and puts Java on the path.
use_jars() {
  local folder
  folder=$cache/jars-$(sha256sum <"$root/$2" | cut -c1-12)
  locked install install_environment "$java_prefix" "Java and Maven" "${java_packages[@]}"
  export JAVA_HOME=$java_prefix/lib/jvm
  export PATH=$JAVA_HOME/bin:$PATH "$1=$folder"
  locked install fetch_jars "$root/$2" "$folder"
}

use_kafka() { use_jars PENSTOCK_KAFKA_JARS scripts/kafka.pom.xml; }
