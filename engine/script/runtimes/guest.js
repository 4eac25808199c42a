// Runs one JavaScript procedure. script/guest.c describes the messages.
'use strict';
const fs = require('fs');
const vm = require('vm');

function receive() {
  const pieces = [];
  do {
    const piece = Buffer.alloc(1 << 16);
    const size = fs.readSync(0, piece);
    if (!size) process.exit(1);
    pieces.push(piece.subarray(0, size));
  } while (pieces.at(-1).at(-1) !== 10);
  return JSON.parse(Buffer.concat(pieces).toString());
}

function send(message) {
  const bytes = Buffer.from(JSON.stringify(message) + '\n');
  for (let sent = 0; sent < bytes.length;) sent += fs.writeSync(0, bytes, sent);
}

function decode(type, value) {
  if (value === null) return null;
  if (['VARIANT', 'OBJECT', 'ARRAY'].includes(type)) return JSON.parse(value);
  if (type === 'FLOAT') return Number(value.replace('inf', 'Infinity'));
  if (type === 'DATE') return new Date(value);
  if (type.startsWith('TIMESTAMP')) return new Date(value + (type.endsWith('NTZ') ? ' +0000' : ''));
  return value;
}

function indexOf(columns, which) {
  const index = typeof which === 'number' ? which - 1 : columns.findIndex((column) => column.name.toUpperCase() === which.toUpperCase());
  if (!columns[index]) throw new Error(`the result has no column ${which}`);
  return index;
}

function resultSet(result) {
  let row = -1;
  const cell = (which) => {
    if (!result.rows[row]) throw new Error('the result set is not on a row: call next() first');
    return result.rows[row][indexOf(result.columns, which)];
  };
  const set = {
    ...description(() => result),
    next: () => ++row < result.rows.length,
    getColumnValue: (which) => decode(result.columns[indexOf(result.columns, which)].type, cell(which)),
    getColumnValueAsString: (which) => (cell(which) === null ? null : String(cell(which))),
  };
  for (const { name } of result.columns) if (!(name in set)) Object.defineProperty(set, name, { get: () => set.getColumnValue(name) });
  return set;
}

function description(result) {
  const column = (which) => result().columns[indexOf(result().columns, which)];
  const count = (verb) => () => result().rows[0]?.[result().columns.findIndex(({ name }) => name === `number of rows ${verb}`)] ?? 0;
  return {
    getColumnCount: () => result().columns.length,
    getColumnName: (which) => column(which).name,
    getColumnSqlType: (which) => column(which).type,
    getColumnScale: (which) => column(which).scale,
    getRowCount: () => result().rows.length,
    getQueryId: () => result().id,
    getNumRowsAffected: () => result().affected,
    getNumRowsInserted: count('inserted'),
    getNumRowsUpdated: count('updated'),
    getNumRowsDeleted: count('deleted'),
  };
}

function createStatement({ sqlText, binds = [] }) {
  let result;
  return {
    ...description(() => result),
    getSqlText: () => sqlText,
    execute() {
      send({ sql: String(sqlText), binds });
      result = receive();
      if (result.error === undefined) return resultSet(result);
      const error = Object.assign(new Error(result.error), { code: result.code, state: 'P0000' });
      throw Object.assign(error, { stackTraceTxt: error.stack });
    },
  };
}

const call = receive();
function log(level, text) {
  console.error(level, text);
  if (/^(trace|debug|info|warn|error|fatal)$/i.test(level)) send({ log: level, text: String(text) });
}

const snowflake = { createStatement, execute: (command) => createStatement(command).execute(), log };
try {
  const names = ['snowflake', ...call.args.map(({ name }) => name)];
  const body = vm.compileFunction(call.body, names, { filename: 'procedure' });
  send({ value: body(snowflake, ...call.args.map(({ type, value }) => decode(type, value) ?? undefined)) ?? null });
} catch (error) {
  const line = /procedure:(\d+)/.exec(error?.stack ?? '');
  send({ error: `${line ? `line ${line[1]}: ` : ''}${error instanceof Error ? `${error.name}: ${error.message}` : error}` });
}
