import concurrent.futures
import os
import subprocess
import sys

import pytest
from snowflake.connector import errors

ANN = {"user": "ann", "password": "correct horse"}


@pytest.fixture
def ann(server, run):
    run(
        f"""CREATE ROLE maker; GRANT ALL ON DATABASE main TO maker; GRANT ALL ON SCHEMA public TO maker;
        CREATE USER ann PASSWORD = '{ANN["password"]}'; GRANT ROLE maker TO USER ann"""
    )
    with server.connect(**ANN) as connection:
        yield connection.cursor()


def test_the_login_chooses_the_context(server, run):
    run("CREATE DATABASE d; CREATE SCHEMA s")
    asked = (
        "SELECT CURRENT_DATABASE(), CURRENT_SCHEMA(), CURRENT_WAREHOUSE(), CURRENT_ROLE(), 0::TIMESTAMP_LTZ::VARCHAR"
    )
    zone = {"session_parameters": {"TIMEZONE": "Asia/Tokyo"}}
    with server.connect(database="d", schema="s", warehouse="w", role="accountadmin", **zone) as connection:
        *names, epoch = connection.cursor().execute(asked).fetchone()
        assert (names, "+09" in epoch) == (["D", "S", "W", "ACCOUNTADMIN"], True)
        connection.cursor().execute("USE SCHEMA main.public")
        assert (connection.database, connection.schema) == ("MAIN", "PUBLIC")
    with server.connect(database="missing") as connection:
        assert connection.cursor().execute(asked).fetchone()[:2] == (None, None)
    for wrong, reason in (({"role": "missing"}, "MISSING"), ({"session_parameters": {"NO_SUCH": 1}}, "NO_SUCH")):
        with pytest.raises(errors.DatabaseError, match=reason):
            server.connect(**wrong)


def test_passwords_are_checked_and_never_kept(server, ann, run):
    for wrong in (ANN | {"password": "correct"}, {"user": "nobody"}, {"password": ANN["password"]}):
        with pytest.raises(errors.DatabaseError, match="Incorrect"):
            server.connect(**wrong)
    shown = str([run("SHOW USERS"), run("DESCRIBE USER ann"), run("SELECT GET_DDL('USER', 'ann')")])
    assert "horse" not in shown and "$y$" not in shown
    assert not any(b"horse" in file.read_bytes() for file in server.store.iterdir() if file.is_file())
    run("ALTER USER ann SET DISABLED = TRUE")
    with pytest.raises(errors.ProgrammingError, match="disabled"):
        ann.execute("SELECT 1")
    with pytest.raises(errors.DatabaseError, match="Incorrect"):
        server.connect(**ANN)


def test_a_user_has_only_their_roles_and_results(ann, cursor, run):
    secret = cursor.execute("CREATE TABLE secret AS SELECT 1 n").sfqid
    assert ann.execute("SELECT CURRENT_USER(), CURRENT_ROLE()").fetchone() == ("ANN", "MAKER")
    for statement in (
        "SELECT * FROM secret",
        "USE ROLE accountadmin",
        "CALL FIRNFS$CTL('advance 1 hour')",
        f"SELECT * FROM TABLE(RESULT_SCAN('{secret}'))",
    ):
        with pytest.raises(errors.ProgrammingError):
            ann.execute(statement)
    with pytest.raises(errors.ProgrammingError, match="not found"):
        ann.query_result(secret)


def test_only_accountadmin_reaches_the_host(ann, run, tmp_path):
    (tmp_path / "host").mkdir()
    (tmp_path / "host/a.csv").write_text("1\n")
    ann.execute("CREATE TABLE t (n INT)")
    statements = [
        f"CREATE STAGE outside URL = 'file://{tmp_path}/host'",
        f"COPY INTO t FROM 'file://{tmp_path}/host/a.csv'",
        f"COPY INTO 'file://{tmp_path}/host/out' FROM t",
        f"SELECT FIRNFS$BACKUP('{tmp_path}/backup')",
        f"SELECT FIRNFS$EXPORT('{tmp_path}/export')",
        "CREATE PROCEDURE p() RETURNS VARCHAR LANGUAGE SHELL AS 'true'",
    ]
    for statement in statements:
        with pytest.raises(errors.ProgrammingError, match="003001"):
            ann.execute(statement)
    with pytest.raises(errors.ProgrammingError, match="driver's one statement"):
        ann.execute(f"EXECUTE IMMEDIATE 'PUT file://{tmp_path}/host/a.csv @~'")
    run("GRANT ROLE accountadmin TO USER ann")
    for statement in statements:
        ann.execute(statement)


def test_closing_rolls_back_and_drops_temporaries(server, run):
    run("CREATE TABLE t (n INT); INSERT INTO t VALUES (1); ALTER SESSION SET LOCK_TIMEOUT = 0")
    connection = server.connect(autocommit=False)
    connection.cursor().execute("UPDATE t SET n = 2")
    connection.close()
    assert run("UPDATE t SET n = n + 10; SELECT n FROM t") == [(11,)]


def test_a_client_that_is_killed_holds_nobody_up(server, run):
    run("CREATE TABLE t (n INT); INSERT INTO t VALUES (1); ALTER SESSION SET LOCK_TIMEOUT = 60")
    program = f"""import os, snowflake.connector
connection = snowflake.connector.connect(**{server.login})
connection.execute_string("BEGIN; UPDATE t SET n = 2")
os.kill(os.getpid(), 9)"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == -9
    assert run("UPDATE t SET n = n + 10; SELECT n FROM t") == [(11,)]


def test_a_token_is_renewed_and_an_unused_session_ends(serve):
    server = serve("-o", "session_timeout=3")
    with server.connect() as unused, server.connect() as connection:
        unused.execute_string("CREATE TABLE t (n INT); BEGIN; DELETE FROM t")
        first = connection.rest.token
        connection.cursor().execute("DELETE FROM t")  # waits for the other session to end
        assert connection.cursor().execute("SELECT 1").fetchone() == (1,) and connection.rest.token != first
        assert connection.is_valid()
        with pytest.raises(errors.ProgrammingError, match="390114"):
            unused.cursor().execute("COMMIT")


def test_many_clients_at_once(server, run):
    run("CREATE TABLE t (n INT); CREATE TABLE copy (n INT); CREATE STREAM s ON TABLE t")

    def work(number):
        with server.connect() as connection:
            for i in range(20):
                connection.cursor().execute("INSERT INTO t VALUES (?)", (number * 20 + i,))
                connection.cursor().execute("INSERT INTO copy SELECT n FROM s")

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    assert run("SELECT COUNT(*), COUNT(DISTINCT n) FROM copy") == [(160, 160)]


def test_tls(serve, tmp_path, monkeypatch):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *request.split(), "-out", cert, "-keyout", key], check=True, capture_output=True)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", os.fspath(cert))
    server = serve("--listen", "0.0.0.0:0", "--cert", cert, "--key", key)
    assert server.login["protocol"] == "https"
    with server.connect(disable_ocsp_checks=True) as connection:
        rows = connection.cursor().execute("SELECT SEQ8() FROM TABLE(GENERATOR(ROWCOUNT => 100000))").fetchall()
    assert len(rows) == 100000
