if cc.get_id() == 'clang' and get_option('b_sanitize').contains('address')
  executable('fuzzer', 'torture/fuzzer.c', dependencies: firn, include_directories: '../engine', link_args: '-fsanitize=fuzzer')
endif
