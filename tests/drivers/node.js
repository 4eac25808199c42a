// Snowflake's Node driver against a server. Usage: node node.js CONNECTION_JSON
const assert = require('node:assert/strict');
const fs = require('node:fs');
const snowflake = require('snowflake-sdk');

const { protocol, host, port, account, user, password } = JSON.parse(fs.readFileSync(process.argv[2]));
snowflake.configure({ logLevel: 'OFF' });
const connection = snowflake.createConnection({
  accessUrl: `${protocol}://${host}:${port}`, account, username: user, password, rowMode: 'array',
});

const execute = (sqlText, options) => new Promise((resolve, reject) => connection.execute({
  sqlText, ...options, complete: (error, statement, rows) => (error ? reject(error) : resolve({ statement, rows })),
}));
const rows = async (sqlText, options) => (await execute(sqlText, options)).rows;

async function types() {
  const [row] = await rows(`SELECT 7, 12.5::NUMBER(10,2), 0.25::FLOAT, 'é', TRUE, X'00FF', PARSE_JSON('{"a":[1]}'), NULL,
    '1969-12-31'::DATE, '09:30:00'::TIME, '1969-12-31 23:59:58.25'::TIMESTAMP_NTZ, '2026-01-31 09:00:00 +0530'::TIMESTAMP_TZ`);
  assert.deepEqual(row.slice(0, 5), [7, 12.5, 0.25, 'é', true]);
  assert.deepEqual([row[5].toString('hex'), row[6], row[7]], ['00ff', { a: [1] }, null]);
  assert.deepEqual(row.slice(8).map((value) => (value.toJSON ? value.toJSON() : value)),
    ['1969-12-31', '09:30:00', '1969-12-31 23:59:58.250', '2026-01-31 09:00:00.000 +0530']);
  await assert.rejects(rows('SELECT * FROM nowhere'), { code: '002003', sqlState: '42S02' });
}

async function pipeline() {
  await execute(`CREATE TABLE t (n INT, v VARCHAR); CREATE TABLE copy LIKE t; CREATE STREAM s ON TABLE t;
    CREATE TASK k SCHEDULE = '1 minute' AS INSERT INTO copy SELECT n, v FROM s; ALTER TASK k RESUME;
    CREATE DYNAMIC TABLE d TARGET_LAG = '1 minute' WAREHOUSE = w AS SELECT SUM(n) total FROM copy`,
  { parameters: { MULTI_STATEMENT_COUNT: 0 } });
  const { statement } = await execute('INSERT INTO t VALUES (?, ?)', { binds: [[1, "it's"], [2, null]] });
  assert.equal(statement.getNumUpdatedRows(), 2);
  assert.deepEqual(await rows('SELECT v FROM s WHERE n = ?', { binds: [1] }), [["it's"]]);
  await execute("CALL FIRNFS$CTL('advance 3 minutes')");
  assert.deepEqual(await rows('SELECT total, (SELECT COUNT(*) FROM s) FROM d'), [[3, 0]]);
}

async function largeAndSlow() {
  const many = await rows("SELECT SEQ8(), REPEAT('x', 100) FROM TABLE(GENERATOR(ROWCOUNT => 60000)) ORDER BY 1");
  assert.ok(many.length === 60000 && many.every(([n], i) => n === i));
  const queryId = (await execute('SELECT 42', { asyncExec: true })).statement.getQueryId();
  const found = [];
  for await (const row of (await connection.getResultsFromQueryId({ queryId })).streamRows()) found.push(row);
  assert.deepEqual(found, [[42]]);
}

async function files() {
  fs.writeFileSync('a.csv', '5,e\n');
  fs.mkdirSync('back');
  await execute(`PUT file://${process.cwd()}/a.csv @%t`);
  await execute('COPY INTO t');
  assert.deepEqual(await rows('SELECT v FROM t WHERE n = 5'), [['e']]);
  await execute(`GET @%t file://${process.cwd()}/back`);
  assert.deepEqual(fs.readdirSync('back'), ['a.csv.gz']);
}

async function main() {
  await new Promise((resolve, reject) => connection.connect((error) => (error ? reject(error) : resolve())));
  for (const test of [types, pipeline, largeAndSlow, files]) await test();
  assert.ok(await connection.isValidAsync());
  await new Promise((resolve) => connection.destroy(resolve));
}

main().catch((error) => { console.error(error); process.exit(1); });
