#!/usr/bin/env bash
# Installs, then builds and runs programs from the installed files alone.
source "$SOURCE/bindings/c/tests/common.sh"

prefix=$PWD/prefix
cp "$SOURCE"/bindings/c/tests/{CMakeLists.txt,main.cxx} .
cp "$SOURCE/examples/c/minimal.c" main.c
languages=(C)
if have "a C++ compiler" c++ --version; then languages+=(CXX); fi

dynamic_entries() {
  readelf -d "$2" | sed -n "s/.*($1).*\[\(.*\)\]/\1/p"
}

# gets_a_token PROGRAM shared|static
gets_a_token() {
  local needed=libaztoken.so.0
  [[ $2 = shared ]] || needed=
  expect "what $1 loads" "$needed" "$(dynamic_entries NEEDED "$1" | sed -n /aztoken/p)"
  [[ $("$1") = ey*.*.* ]] || fail "$1 printed no token"
  rm "$1"
}

the_command_runs() {
  [[ $("$prefix/bin/aztoken" token) = ey*.*.* ]] || fail "the command printed no token"
}

the_shared_library_has_a_soname_and_exports_the_header_alone() {
  local library=$prefix/lib/libaztoken.so
  expect soname libaztoken.so.0 "$(dynamic_entries SONAME "$library")"
  nm -D --defined-only "$library" | awk '{print $3}' | sort > exported
  cc -E -P "$prefix/include/aztoken.h" | grep -oE '\baztoken_[a-z0-9_]+\(' | tr -d '(' | sort -u > declared
  diff declared exported
}

the_static_link_flags_are_those_that_rustc_reports() {
  local reported
  # An archive of the host and all that it depends on, as libaztoken.a is.
  reported=$(rustc - --crate-type staticlib --print native-static-libs -o probe.a -L "$BUILD/deps" \
    --extern aztoken="$BUILD/libaztoken.rlib" 2>&1 <<< 'extern crate aztoken;' |
    sed -n 's/.*native-static-libs: //p')
  rm probe.a
  grep -qF -- "\`$reported\`" "$SOURCE/docs/c.md" || fail "docs/c.md must give \`$reported\`"
  expect Libs.private "$(tr ' ' '\n' <<< "$reported" | grep -vxE -- '-lgcc_s|-lc' | xargs)" \
    "$(sed -n 's/^Libs.private: //p' "$prefix/lib/pkgconfig/aztoken.pc")"
}

programs_build_by_pkg_config() {
  local -x PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig
  local language compile
  expect version "$("$prefix/bin/aztoken" --version)" "aztoken $(pkg-config --modversion aztoken)"
  for language in "${languages[@]}"; do
    if [[ $language = C ]]; then compile=(cc -std=c99 main.c); else compile=(c++ -std=c++11 main.cxx); fi
    compile+=("${strict[@]}" -o program $(pkg-config --cflags aztoken))
    "${compile[@]}" $(pkg-config --libs aztoken)
    LD_LIBRARY_PATH=$prefix/lib gets_a_token ./program shared
    "${compile[@]}" $(pkg-config --variable=static_libs aztoken)
    gets_a_token ./program static
  done
  if have "a static libc" cc -static -x c - -o program <<< 'int main(void) { return 0; }'; then
    cc -static main.c -o program $(pkg-config --static --cflags --libs aztoken)
    gets_a_token ./program static
  fi
}

programs_build_by_cmake_from_a_moved_tree() {
  local language linkage
  mv "$prefix" "moved tree"
  cmake -S . -B out -DCMAKE_PREFIX_PATH="$PWD/moved tree" -DLANGUAGES="$(IFS=';' && echo "${languages[*]}")"
  env -u MAKEFLAGS cmake --build out
  for language in "${languages[@]}"; do
    for linkage in shared static; do
      gets_a_token "out/${language,,}-$linkage" $linkage
    done
  done
  rm -r "moved tree" out
}

destdir_stages_every_file_and_appears_in_none() {
  local final="$PWD/R&D files" version
  make_install DESTDIR="$PWD/stage" PREFIX="$final" LIBDIR=lib/arch
  [[ ! -e $final ]] || fail "a staged install wrote to PREFIX"
  version=$("stage$final/bin/aztoken" --version)
  diff <(find stage ! -type d -printf '/%P\n' | sort) <(printf '%s\n' "$final"/{bin/aztoken,include/aztoken.h} \
    "$final"/lib/arch/{libaztoken.{a,so,so.0,"so.${version#* }"},pkgconfig/aztoken.pc} \
    "$final"/lib/arch/cmake/aztoken/aztoken-config{,-version}.cmake | sort)
  expect "absolute links" "" "$(find stage -lname '/*')"
  expect "files that name DESTDIR" "" "$(grep -rlIF "$PWD/stage" stage || true)"
  grep -qxF "prefix=${final// /\\ }" "stage$final/lib/arch/pkgconfig/aztoken.pc"
  cmake -S . -B out -Daztoken_DIR="$PWD/stage$final/lib/arch/cmake/aztoken" -DLANGUAGES=C
  env -u MAKEFLAGS cmake --build out --target c-shared
  gets_a_token out/c-shared shared
}

a_libdir_outside_the_prefix_is_refused() {
  if make_install PREFIX="$PWD/refused" LIBDIR="$PWD/elsewhere" 2> error; then fail "LIBDIR was accepted"; fi
  grep -q 'LIBDIR must' error
  [[ ! -e refused && ! -e elsewhere ]] || fail "a refused install wrote files"
}

make_install PREFIX="$prefix"
make_install PREFIX="$prefix" # over itself, as an upgrade is
the_command_runs
the_shared_library_has_a_soname_and_exports_the_header_alone
the_static_link_flags_are_those_that_rustc_reports
if have pkg-config pkg-config --version; then programs_build_by_pkg_config; fi
programs_build_by_cmake_from_a_moved_tree
destdir_stages_every_file_and_appears_in_none
a_libdir_outside_the_prefix_is_refused
