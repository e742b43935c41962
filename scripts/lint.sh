# shellcheck shell=bash
# ./dev lint and ./dev format. Sourced by ./dev, which sets $root and defines configure.

: "${root:?}"
cpp_files=() python_files=() typed_files=() shell_files=() web_files=() script_files=()

# Sorts the given files, or with none all that git does not ignore, by language. Paths end up relative to $root.
select_files() {
  local file files=()
  for file; do
    [[ -f $file ]] || die "there is no file '$file'" 2
    files+=("$(realpath --relative-to="$root" "$file")")
  done
  if (($# == 0)); then
    mapfile -d '' files < <(git -C "$root" ls-files -z --cached --others --exclude-standard)
    ((${#files[@]})) || die "found no files; outside a git checkout, name them"
  fi
  for file in "${files[@]}"; do
    [[ -f $root/$file ]] || continue
    case $file in
      *.cpp | *.h) cpp_files+=("$file") ;;
      tests/*.py) python_files+=("$file") ;;
      *.py) python_files+=("$file") typed_files+=("$file") ;;
      web/package-lock.json) ;;
      web/*.ts | web/*.tsx | web/*.js) web_files+=("${file#web/}") script_files+=("${file#web/}") ;;
      web/*.css | web/*.json | web/*.html) web_files+=("${file#web/}") ;;
      *.sh | dev | .ci/run) shell_files+=("$file") ;;
    esac
  done
}

format_files() {
  if ((${#cpp_files[@]})); then clang-format -i "${cpp_files[@]}"; fi
  if ((${#python_files[@]})); then
    ruff check --quiet --select I --fix "${python_files[@]}"
    ruff format --quiet "${python_files[@]}"
  fi
  if ((${#web_files[@]})); then
    use_web_packages
    web_tool prettier --log-level warn --write "${web_files[@]}"
  fi
}

# Runs every checker even after one fails, so that one pass shows all there is to fix.
lint_files() {
  local failed=()
  if ((${#shell_files[@]})); then
    shellcheck --external-sources "${shell_files[@]}" || failed+=(shellcheck)
  fi
  if ((${#python_files[@]})); then
    ruff format --quiet --check "${python_files[@]}" || failed+=("ruff format (run ./dev format)")
    ruff check --quiet "${python_files[@]}" || failed+=("ruff check")
  fi
  if ((${#typed_files[@]})); then
    mypy --no-error-summary "${typed_files[@]}" || failed+=(mypy)
  fi
  if ((${#web_files[@]})); then
    use_web_packages
    web_tool prettier --log-level warn --check "${web_files[@]}" || failed+=("prettier (run ./dev format)")
  fi
  if ((${#script_files[@]})); then
    node web/scripts/openapi.ts || failed+=("the API's description")
    web_tool tsc || failed+=(tsc)
    web_tool eslint --max-warnings 0 --cache --cache-strategy content --cache-location ../build/web-cache/eslint.json \
      "${script_files[@]}" || failed+=(eslint)
  fi
  if ((${#cpp_files[@]})); then
    clang-format --dry-run --Werror "${cpp_files[@]}" || failed+=("clang-format (run ./dev format)")
    configure release
    exclusive python scripts/tidy.py build/release "${cpp_files[@]}" || failed+=(clang-tidy)
  fi
  ((${#failed[@]} == 0)) || die "lint failed:$(printf '\n  %s' "${failed[@]}")"
  say "Lint passed"
}
