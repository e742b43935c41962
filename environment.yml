# The build environment. `./dev` installs it into the user's cache folder.
channels: [conda-forge, nodefaults]
dependencies:
  # Tools
  - gxx=15.3
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - mold=2.40
  - pkg-config=0.29
  - clang-tools=22.1
  - clang-22=22.1
  - python=3.12
  - pytest=9.1
  - ruff=0.16
  - mypy=1.20
  - shellcheck=0.11
  # Libraries
  - simdjson=4.6
  - fast_float=8.1
  - pcre2=10.47
  - libhwy=1.4
  - libabseil=20260526
  - xxhash=0.8
  - fmt=12.1
  - cli11=2.7
  - yaml-cpp=0.8
  - libsodium=1.0
  - libutf8proc=2.11
  - libboost-headers=1.91
  - geographiclib-cpp=2.7
  - quickjs=2025.09.13
  - gtest=1.17
