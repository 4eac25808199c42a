"""What dbt's Snowflake adapter asks of the catalog, and does to its relations."""

import pytest
from snowflake.connector import DictCursor, errors


@pytest.fixture
def named(cursor, run):
    run(
        """create schema if not exists main.shop;
        create or replace transient table main.shop.t as (select * from (select 1 as id, 'a' as v) order by (v));
        create or replace view main.shop.v ("ID" COMMENT $$The number$$) copy grants as (select id from main.shop.t);
        create dynamic table main.shop.d target_lag = '1 minute' warehouse = w refresh_mode = AUTO
          initialize = ON_CREATE as (select id from main.shop.t)"""
    )
    return lambda sql: cursor.connection.cursor(DictCursor).execute(sql).fetchall()


def test_listing_relations(named):
    assert "SHOP" in [row["name"] for row in named("show terse schemas in database main limit 10000")]
    rows = named("show objects in main.shop limit 10000 from 'A'")
    assert list(rows[0])[:5] == ["created_on", "name", "database_name", "schema_name", "kind"]
    assert [(row["name"], row["kind"], row["is_dynamic"], row["is_iceberg"]) for row in rows] == [
        ("D", "TABLE", "Y", "N"),
        ("T", "TABLE", "N", "N"),
        ("V", "VIEW", "N", "N"),
    ]
    assert [row["is_dynamic"] for row in named("show tables in main.shop")] == ["Y", "N"]
    (table,) = named("show dynamic tables like 'D' in schema main.shop")
    assert (table["target_lag"], table["warehouse"]) == ("1 minute", "W")
    with pytest.raises(errors.ProgrammingError, match=r"002043 \(02000\)"):
        named("show objects in main.missing limit 10000")
    with pytest.raises(errors.ProgrammingError, match="does not exist or not authorized"):
        named("describe table main.shop.missing")


def test_columns_and_the_catalog(named):
    assert [(row["name"], row["type"], row["policy name"]) for row in named("describe table main.shop.v")] == [
        ("ID", "NUMBER(1,0)", None)
    ]
    tables = named("select * from main.information_schema.tables where table_schema = 'SHOP' order by table_name")
    assert list(tables[0])[4:7] == ["TABLE_TYPE", "IS_TRANSIENT", "CLUSTERING_KEY"]
    assert [(row["IS_DYNAMIC"], row["IS_TRANSIENT"]) for row in tables] == [("YES", "NO"), ("NO", "YES"), ("NO", "NO")]
    (column,) = named("select * from main.information_schema.columns where table_name = 'V'")
    assert (list(column)[9], column["COMMENT"]) == ("CHARACTER_OCTET_LENGTH", "The number")


def test_a_view_of_the_catalog_is_the_same_for_all_readers(named):
    named("create view listing as select * from information_schema.tables")
    assert named("select row_count from listing where table_name = 'T'") == [{"ROW_COUNT": 1}]


def test_the_query_tag(named):
    named("alter session set query_tag = 'dbt'")
    assert named("show parameters like 'query_tag' in session")[0]["value"] == "dbt"
    named("alter session unset query_tag")


def test_grants_need_no_kind(named):
    for name in "tvd":
        named(f"grant select on main.shop.{name} to public")
        assert "SELECT" in [row["privilege"] for row in named(f"show grants on main.shop.{name}")]
        named(f"revoke select on main.shop.{name} from public")
        assert "SELECT" not in [row["privilege"] for row in named(f"show grants on main.shop.{name}")]


def test_a_dynamic_table_is_renamed_and_dropped_as_a_table(named, run):
    run("alter table main.shop.d rename to main.shop.d__dbt_backup")
    run("drop table if exists main.shop.d__dbt_backup cascade")
    assert named("show dynamic tables in main.shop") == []
