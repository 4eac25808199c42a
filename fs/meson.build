executable('firnfs', 'channel.c', 'client.c', 'close.c', 'daemon.c', 'handle.c', 'lineage.c', 'local.c', 'main.c',
  'mount.c', 'operations.c', 'process.c', 'progress.c', 'script.c', 'serve.c', 'server.c', 'tail.c', 'tree.c',
  'write.c',
  include_directories: '..',
  dependencies: [firn, dependency('fuse3', version: '>= 3.12'), dependency('libedit')],
  install: true)
