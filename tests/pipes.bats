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
