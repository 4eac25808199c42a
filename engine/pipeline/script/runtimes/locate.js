// Prints the "paths" of this interpreter and then of the files and folders that it needs in order to run confined.
'use strict';
const mapped = require('fs').readFileSync('/proc/self/maps', 'utf8').match(/\/.*/g);
const builtIns = '/usr/share/nodejs'; // Debian keeps some outside the program
console.log(JSON.stringify({ paths: [process.execPath, builtIns, ...new Set(mapped)] }));
