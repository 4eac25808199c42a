// Runs one JavaScript procedure or function. pipeline/script/guest.c and function.c describe the messages.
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

let unread = Buffer.alloc(0);

function receive() {
  const pieces = [unread];
  while (!pieces.at(-1).includes(10)) {
    const piece = Buffer.alloc(1 << 16);
    const size = fs.readSync(0, piece);
    if (!size) process.exit(1);
    pieces.push(piece.subarray(0, size));
  }
  const bytes = Buffer.concat(pieces);
  unread = bytes.subarray(bytes.indexOf(10) + 1);
  return parse(bytes.toString('utf8', 0, bytes.length - unread.length), (token) => token.includes('.') || isLarge(token), String);
}

function send(message) {
  const bytes = Buffer.from(stringify(message) + '\n');
  for (let sent = 0; sent < bytes.length;) sent += fs.writeSync(0, bytes, sent);
}

// Where each Date came from, so that it is bound again with its type, zone and nanoseconds.
const origins = new WeakMap();

function toDate(type, text, scale = 9) {
  const [, day, time = '00:00:00', hours = '+00', minutes = '00'] = /^(\S+)(?: ([\d:.]+))?(?: ([+-]\d\d)(\d\d))?/.exec(text);
  const date = new Date(`${day}T${time}${hours}:${minutes}`);
  origins.set(date, { type, text, time: date.getTime() });
  const methods = { // of Snowflake's SfDate
    getEpochSeconds: () => Math.floor(date.getTime() / 1000),
    getNanoSeconds: () => Number((time.split('.')[1] ?? '').padEnd(9, '0')),
    getScale: () => scale,
    getTimezone: () => Number(hours) * 60 + Number(hours[0] + minutes),
  };
  for (const [name, value] of Object.entries(methods)) Object.defineProperty(date, name, { value });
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

const JSON_TYPES = ['VARIANT', 'OBJECT', 'ARRAY', 'MAP'];

function decode({ type, scale }, value) {
  if (value === null) return null;
  if (JSON_TYPES.includes(type)) return parse(value, isLarge, BigInt);
  if (type === 'NUMBER') return toNumber(String(value));
  if (type === 'FLOAT') return Number(value.replace('inf', 'Infinity'));
  return type === 'DATE' || type.startsWith('TIMESTAMP') ? toDate(type, value, scale) : value;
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
    getColumnValue: (which) => decode(result.columns[indexOf(result.columns, which)], cell(which)),
    getColumnValueAsString: (which) => (cell(which) === null ? null : String(cell(which))),
  };
  for (const { name } of result.columns) if (!(name in set)) Object.defineProperty(set, name, { get: () => set.getColumnValue(name) });
  return set;
}

function description(result) {
  const column = (which) => result().columns[indexOf(result().columns, which)];
  const count = (verb) => () => result().rows[0]?.[result().columns.findIndex(({ name }) => name === `number of rows ${verb}`)] ?? 0;
  const tests = { Array: 'ARRAY', Binary: 'BINARY', Boolean: 'BOOLEAN', Date: 'DATE', Number: 'NUMBER|FLOAT', Object: 'OBJECT', Text: 'VARCHAR', Time: 'TIME$', Timestamp: 'TIMESTAMP', Variant: 'VARIANT' };
  const kinds = { NUMBER: 'number', FLOAT: 'number', BOOLEAN: 'boolean', VARCHAR: 'string', BINARY: 'string', TIME: 'string' };
  return {
    ...Object.fromEntries(Object.entries(tests).map(([name, types]) => [`isColumn${name}`, (which) => new RegExp(`^(${types})`).test(column(which).type)])),
    isColumnNullable: (which) => Boolean(column(which)), // as a driver is told
    getColumnType: (which) => kinds[column(which).type] ?? (JSON_TYPES.includes(column(which).type) ? 'json' : 'date'),
    getNumDuplicateRowsUpdated: () => result().rows[0]?.[result().columns.findIndex(({ name }) => name.includes('multi-joined'))] ?? 0,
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
      const error = Object.assign(new Error(result.error), { code: result.code, state: result.state });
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

function runProcedure() {
  const tracing = { addEvent() {}, setSpanAttribute() {} }; // as with TRACE_LEVEL = OFF
  const snowflake = { createStatement, execute: (command) => createStatement(command).execute(), log, ...tracing };
  const body = vm.compileFunction(call.body, ['snowflake', ...call.args.map(({ name }) => name)], { filename: 'procedure' });
  send({ value: body(snowflake, ...call.args.map((arg) => decode(arg, arg.value) ?? undefined)) ?? null });
}

function toText({ type }, value) {
  if (value === undefined || value === null) return null;
  if (JSON_TYPES.includes(type)) return stringify(value);
  if (type === 'BOOLEAN') return String(Boolean(value));
  return type === 'VARCHAR' ? String(value) : String(encode(value)[0]);
}

function toArguments(row) {
  return call.args.map((arg, i) => (arg.type === 'BINARY' && row[i] !== null ? new Uint8Array(Buffer.from(row[i], 'hex')) : decode(arg, row[i]) ?? undefined));
}

function scalarFunction() {
  const body = vm.compileFunction(call.body, call.args.map(({ name }) => name), { filename: 'procedure' });
  return (row) => toText(call.results[0], body(...toArguments(row)));
}

function tableFunction() {
  const handler = vm.runInThisContext(`(${call.body.trimEnd().replace(/;$/, '')}\n)`, { filename: 'procedure' });
  const argumentInfo = Object.fromEntries(call.args.map(({ name, type }) => [name, { type, isConst: false }]));
  let context = null; // of the partition
  return (row) => {
    const rows = [];
    const rowWriter = { writeRow: (written) => rows.push(call.results.map((column) => toText(column, written[column.name]))) };
    if (!context) handler.initialize?.(argumentInfo, (context = {}));
    context ??= {};
    if (row) {
      handler.processRow(Object.fromEntries(toArguments(row).map((value, i) => [call.args[i].name, value])), rowWriter, context);
    } else {
      handler.finalize?.(rowWriter, context);
      context = null;
    }
    return rows;
  };
}

function serveFunction() {
  globalThis.snowflake = { log() {}, addEvent() {}, setSpanAttribute() {} };
  let answer;
  for (;;) {
    const { entries } = receive();
    answer ??= call.table ? tableFunction() : scalarFunction();
    send({ replies: entries.map((entry) => answer(entry)) });
  }
}

try {
  (call.results ? serveFunction : runProcedure)();
} catch (error) {
  const line = /procedure:(\d+)/.exec(error?.stack ?? '');
  send({ error: `${line ? `line ${line[1]}: ` : ''}${error instanceof Error ? `${error.name}: ${error.message}` : error}` });
}
