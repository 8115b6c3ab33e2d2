#!/bin/sh
# Usage: check-glibc-version.sh VERSION FILE...
#
# Fails if a program or library needs something that this version of glibc lacks.
set -eu

version=$1 status=0
shift
for file; do
  symbols=$(readelf --wide --dyn-syms --version-info "$file")
  # An import with no version was in none of the libraries that it was linked with.
  missing=$(echo "$symbols" | awk -v minor="${version#2.}" '
    $5 == "GLOBAL" && $7 == "UND" && $8 !~ /@/ { print $8 }
    $2 == "Name:" && $3 ~ /^GLIBC_/ && !(split($3, part, ".") > 1 && part[2] <= minor + 0) { print $3 }
  ' | xargs)
  [ -n "$missing" ] || continue
  echo "$file needs more than glibc $version: $missing" >&2
  status=1
done
exit $status
