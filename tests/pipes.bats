load helper

loaded() { echo settle >ctl && is "$(tail -n +2 "${2:-tables/t}/rows.csv" | sort | paste -sd' ')" "$1"; }

@test "REFRESH leaves out the files that COPY has loaded, unless they hold something else by now" {
  sql 'CREATE TABLE t (n INT); CREATE STAGE g; CREATE PIPE p AS COPY INTO t FROM @g;'
  echo 1 >stages/g/same.csv
  echo 2 >stages/g/touched.csv
  echo 3 >stages/g/changed.csv
  sql 'COPY INTO t FROM @g;'
  echo 'advance 1 minute' >ctl
  echo 2 >stages/g/touched.csv
  echo 44 >stages/g/changed.csv
  echo 5 >stages/g/new.csv
  sql 'ALTER PIPE p REFRESH;'
  fails grep same.csv result.csv
  sql 'ALTER PIPE p REFRESH;'
  loaded '1 2 3 44 5'
}

@test "a pipe's PATTERN applies to what follows the folders of its FROM" {
  sql "CREATE STAGE g; $(printf 'CREATE TABLE %s (n INT);' t u v w)
       CREATE PIPE slash AUTO_INGEST = TRUE AS COPY INTO t FROM @g/in/ PATTERN = 'day[0-9][.]csv';
       CREATE PIPE bare AUTO_INGEST = TRUE AS COPY INTO u FROM (SELECT \$1 FROM @g/in (PATTERN => 'old/.*'));
       CREATE PIPE partial AUTO_INGEST = TRUE AS COPY INTO v FROM @g/in/day PATTERN = 'day1.*';
       CREATE PIPE folder AUTO_INGEST = TRUE AS COPY INTO w FROM @g/in/ PATTERN = '.*in.*';"
  mkdir -p stages/g/in/old
  echo 1 >stages/g/in/day1.csv
  echo 2 >stages/g/in/old/day2.csv
  echo 3 >stages/g/in/main.csv
  loaded 1
  loaded 2 tables/u
  loaded 1 tables/v
  loaded 3 tables/w
}

@test "a pipe of an older store goes on matching whole paths" {
  sql "CREATE TABLE t (n INT); CREATE STAGE g; CREATE PIPE p AUTO_INGEST = TRUE AS COPY INTO t FROM @g/in/ PATTERN = 'in/.*';"
  firnfs_unmount
  in_store "DELETE FROM properties WHERE key = 'trims_prefix'"
  firnfs_mount
  mkdir stages/g/in
  echo 1 >stages/g/in/a.csv
  loaded 1
}

@test "a pipe gets no file from a writer that fails, and so loads the whole one that follows" {
  sql 'CREATE TABLE t (n INT); CREATE STAGE g; CREATE PIPE p AUTO_INGEST = TRUE AS COPY INTO t FROM @g/in;'
  mkdir stages/g/in
  for file in stages/g/in/day.csv stages/g/job.log; do
    fails bash -c 'exec >"$0"; echo 1; exit 1' "$file"
  done
  loaded ''
  is "$(cat stages/g/job.log)" 1
  seq 3 >stages/g/in/day.csv
  loaded '1 2 3'
}
