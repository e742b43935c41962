# shellcheck shell=bash
# ./dev fuzz. Sourced by ./dev, which defines build.

# fuzz [SECONDS] [TARGET...] runs each libFuzzer target of tests/fuzz under ASan and UBSan.
# What it learns stays in build/fuzz/corpus for the next run; an input that fails is left in build/fuzz.
fuzz() {
  local seconds=300 target targets examples
  if [[ ${1-} =~ ^[0-9]+$ ]]; then seconds=$1; shift; fi
  targets=("$@")
  if (($# == 0)); then mapfile -t targets < <(basename --suffix=.cpp tests/fuzz/*.cpp); fi
  build fuzz "${targets[@]/#/fuzz_}"
  for target in "${targets[@]}"; do
    say "Fuzzing $target for $seconds s"
    examples=()
    if [[ $target == flow ]]; then examples=(examples); fi
    mkdir -p "build/fuzz/corpus/$target"
    ASAN_OPTIONS=allow_user_poisoning=0 "build/fuzz/fuzz_$target" -max_total_time="$seconds" -timeout=10 -max_len=2048 -verbosity=0 -print_final_stats=1 \
      -artifact_prefix="build/fuzz/$target-" "build/fuzz/corpus/$target" "tests/fuzz/seeds/$target" "${examples[@]}"
  done
}
