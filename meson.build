project('firnfs', 'c', version: '0.2.0', meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=release', 'optimization=2'])

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64', '-DFIRNFS_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments('-Wshadow', '-Wmissing-prototypes', '-Wstrict-prototypes', '-Wformat-security', '-Wvla',
    '-ftree-vectorize', '-Wconversion', '-Wno-sign-conversion', '-Wno-missing-field-initializers', '-Wno-missing-braces'),
  language: 'c')

subdir('engine')
subdir('fs')
subdir('docs')
subdir('tests')
