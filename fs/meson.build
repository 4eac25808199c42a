executable('firnfs', 'client.c', 'close.c', 'handle.c', 'main.c', 'mount.c', 'operations.c', 'process.c', 'server.c', 'tree.c',
  'write.c',
  include_directories: '..',
  dependencies: [firn, dependency('fuse3', version: '>= 3.12'), dependency('libedit')],
  install: true)
