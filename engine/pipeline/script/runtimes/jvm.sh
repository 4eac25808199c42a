#!/bin/sh
# Runs one Java or Scala procedure. Its classes are compiled once, and kept under a hash of their source.
# $0 is the language; the arguments are the cache, the heap in MB, the text of Snowpark.java, and the body.
set -eu
language=$0 cache=$1 megabytes=$2 library=$3 body=$4

need() {
  command -v "$1" >/dev/null || { echo "its runtime, $1, is not installed: install the package $2" >&2; exit 127; }
}

# compile_once TEXT FUNCTION: sets `classes`. A rename publishes them, so two runs may race safely.
compile_once() {
  classes=$cache/$(printf %s "$1" | sha256sum | cut -c1-32)
  [ ! -d "$classes" ] || return 0
  mkdir -p "$cache"
  work=$(mktemp -d "$cache/new-XXXXXX")
  (cd "$work" && "$2" >messages 2>&1 </dev/null) || { head -n 4 "$work/messages" >&2; rm -rf "$work"; exit 1; }
  mv -T "$work" "$classes" 2>/dev/null || rm -rf "$work"
}

# extract PACKAGE CLASS...
extract() {
  package=$1
  shift
  mkdir "$package"
  for class; do
    printf '%s\n' "$library" |
      awk -v name="$class" -v package="$package" '/^package / { print "package " package ";" } /^import / { print }
        /^final class / { on = $3 == name; if (on) $0 = "public " $0 } on' >"$package/$class.java"
  done
}

# Java and Scala name the same classes in two packages.
compile_library() {
  extract com.snowflake.snowpark_java Session DataFrame Row
  extract com.snowflake.snowpark Session DataFrame Row
  extract org.slf4j Logger LoggerFactory
  javac -encoding UTF-8 --release 8 -d . ./*/*.java
}

compile_body() {
  if [ "$language" = SCALA ]; then
    printf '%s\n' "$body" >Handler.scala
    scalac -nobootcp -usejavacp -encoding UTF-8 -cp "$path" -d . Handler.scala
  else
    class=$(printf '%s\n' "$body" | sed -nE 's/^(.*[;}])?\s*public\s+(final\s+)?class\s+(\w+).*/\3/p' | head -n 1)
    printf '%s\n' "$body" >"${class:-Handler}.java"
    javac -encoding UTF-8 -cp "$path" -d . ./*.java
  fi
}

need javac default-jdk-headless
[ "$language" = JAVA ] || need scalac scala
compile_once "$library" compile_library
path=$classes
compile_once "$language$library$body" compile_body
[ "$language" = JAVA ] || path="$path:$(dirname "$(readlink -f "$(command -v scalac)")")/../lib/scala-library.jar"
package=snowpark_java
[ "$language" = JAVA ] || package=snowpark
exec java "-Xmx${megabytes}m" -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -cp "$classes:$path" "com.snowflake.$package.Session"
