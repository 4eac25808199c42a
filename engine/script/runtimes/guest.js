// Runs one JavaScript procedure. script/guest.c describes the messages.
'use strict';
const fs = require('fs');
const vm = require('vm');

// JSON.parse() rounds a number to a double. So each one that `isExact` picks is first made an object that holds its text.
function parse(text, isExact, revive) {
  const marked = text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.e+-]*/g, (token) => (token[0] !== '"' && isExact(token) ? `{"\\u0000":"${token}"}` : token));
  return JSON.parse(marked, (key, value) => (value?.['\0'] === undefined ? value : revive(value['\0'])));
}

// An integer that a double cannot hold is a BigInt, which keeps its digits and cannot be rounded by accident.
const isLarge = (text) => /^-?\d+$/.test(text) && !Number.isSafeInteger(Number(text));
const toNumber = (text) => (isLarge(text) ? BigInt(text) : Number(text));

function stringify(value) {
  const mark = `big${Math.random()}`;
  const text = JSON.stringify(value, (key, item) => (typeof item === 'bigint' ? mark + item : item));
  return text.replace(new RegExp(`"${mark}(-?\\d+)"`, 'g'), '$1');
}

function receive() {
  const pieces = [];
  do {
    const piece = Buffer.alloc(1 << 16);
    const size = fs.readSync(0, piece);
    if (!size) process.exit(1);
    pieces.push(piece.subarray(0, size));
  } while (pieces.at(-1).at(-1) !== 10);
  return parse(Buffer.concat(pieces).toString(), (token) => token.includes('.') || isLarge(token), String);
}

function send(message) {
  const bytes = Buffer.from(stringify(message) + '\n');
  for (let sent = 0; sent < bytes.length;) sent += fs.writeSync(0, bytes, sent);
}

// Where each Date came from, so that it is bound again with its type, zone and nanoseconds.
const origins = new WeakMap();

function toDate(type, text) {
  const [, day, time = '00:00:00', hours = '+00', minutes = '00'] = /^(\S+)(?: ([\d:.]+))?(?: ([+-]\d\d)(\d\d))?/.exec(text);
  const date = new Date(`${day}T${time}${hours}:${minutes}`);
  origins.set(date, { type, text, time: date.getTime() });
  return date;
}

// A value to bind, and the SQL type that it is the text of, if any.
function encode(value) {
  if (typeof value === 'number' && !Number.isFinite(value)) return [String(value).replace('Infinity', 'inf'), 'FLOAT'];
  if (value instanceof Uint8Array) return [Buffer.from(value).toString('hex'), 'BINARY'];
  if (!(value instanceof Date)) return [value, null];
  const origin = origins.get(value);
  if (origin?.time === value.getTime()) return [origin.text, origin.type];
  return [value.toISOString(), origin && !origin.type.endsWith('_LTZ') ? origin.type : 'TIMESTAMP_TZ'];
}

function decode(type, value) {
  if (value === null) return null;
  if (['VARIANT', 'OBJECT', 'ARRAY'].includes(type)) return parse(value, isLarge, BigInt);
  if (type === 'NUMBER') return toNumber(String(value));
  if (type === 'FLOAT') return Number(value.replace('inf', 'Infinity'));
  return type === 'DATE' || type.startsWith('TIMESTAMP') ? toDate(type, value) : value;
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
      const encoded = binds.map(encode);
      send({ sql: String(sqlText), binds: encoded.map(([value]) => value), types: encoded.map(([, type]) => type) });
      result = receive();
      if (result.error === undefined) return resultSet(result);
      const error = Object.assign(new Error(result.error), { code: result.code, state: 'P0000' });
      throw Object.assign(error, { stackTraceTxt: error.stack });
    },
  };
}

const call = receive();
process.env.TZ = call.zone;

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
