install_man('firnfs.1')
install_data('install/completion.bash', rename: 'firnfs', install_dir: get_option('datadir') / 'bash-completion/completions')
install_data('examples/firnfs.bash', install_dir: get_option('datadir') / 'firnfs')
install_data('examples/packages.sh', 'examples/snapshots.sh', 'examples/ship.sh', 'examples/pipeline.bats',
  'examples/served.sh', 'examples/mirror.sh', 'examples/conftest.py', 'examples/test_pipeline.py',
  install_dir: get_option('datadir') / 'doc/firnfs/examples')

program = get_option('prefix') / get_option('bindir') / 'firnfs'
install_symlink('mount.fuse.firnfs', pointing_to: '..' / get_option('bindir') / 'firnfs', install_dir: get_option('sbindir'))
configure_file(input: 'install/firnfs@.service.in', output: 'firnfs@.service', configuration: {'program': program},
  install_dir: 'lib/systemd/system')
