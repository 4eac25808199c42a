# The memory that all the queries of a store share.
load helper

JOIN='FROM t a JOIN t b ON a.s = b.s'

numbers() { sql 'CREATE TABLE t AS SELECT SEQ8() n, MD5(SEQ8()) s FROM TABLE(GENERATOR(ROWCOUNT => 40000));'; }
in_use() { awk '$1 == "firnfs_query_memory_bytes" { print $2 }' metrics; }

@test "only the account sets the memory of all queries" {
  rejected sql 'ALTER SESSION SET TOTAL_QUERY_MEMORY_IN_KB = 1;' TOTAL_QUERY_MEMORY_IN_KB
}

@test "joins that outgrow the store's memory together are all answered, and give it back" {
  numbers
  sql 'ALTER ACCOUNT SET TOTAL_QUERY_MEMORY_IN_KB = 20000;'
  for n in {1..6}; do
    mkdir "sessions/$n"
    echo "SELECT COUNT(*) $JOIN WHERE a.n + 1 IN (SELECT n FROM t) OR a.n < 0;" >"sessions/$n/sql" &
    writers+=($!)
  done
  wait "${writers[@]}"
  for n in {1..6}; do is "$(body "sessions/$n/result.csv")" 39999; done
  is "$(in_use)" 0
}

@test "a query does not wait for memory that a stalled reader has" {
  numbers
  sql "CREATE VIEW v AS SELECT a.n, a.s, b.s other $JOIN, TABLE(GENERATOR(ROWCOUNT => 100));
       ALTER ACCOUNT SET TOTAL_QUERY_MEMORY_IN_KB = 20000;"
  exec {reader}<views/v/rows.csv
  read -r -u "$reader"
  (($(in_use) > 10000 * 1024))
  query "SELECT COUNT(*) $JOIN;" 40000
  exec {reader}<&-
}
