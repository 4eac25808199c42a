# Both are declared in every build, so that lint knows how they are compiled.
executable('fuzzer', 'torture/fuzzer.c', dependencies: firn, include_directories: '../engine', link_args: '-fsanitize=fuzzer',
  build_by_default: get_option('c_args').contains('-fsanitize=fuzzer-no-link'))
shared_module('disk', 'torture/disk.c', build_by_default: false)


cmocka = dependency('cmocka', required: false)
executable('units', files('unit/client.c', 'unit/decimal.c', 'unit/equality.c', 'unit/json.c', 'unit/lexer.c', 'unit/log.c',
    'unit/main.c', 'unit/packing.c', 'unit/plan.c', 'unit/sorter.c', 'unit/time.c', 'unit/turnstile.c', 'unit/vectors.c'),
  dependencies: [firn, cmocka], include_directories: '../engine', build_by_default: false)
