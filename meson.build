project('mbplan', 'c',
  version: '0.1.0',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
add_project_arguments(
  cc.get_supported_arguments(
    '-Wconversion', '-Wshadow', '-Wformat=2', '-Wstrict-prototypes', '-Wmissing-prototypes',
    '-Wundef', '-Wvla', '-Wwrite-strings'),
  '-D_GNU_SOURCE',
  '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74',
  '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_74',
  '-DMB_VERSION="@0@"'.format(meson.project_version()),
  language: 'c')

libraries = [
  dependency('gio-2.0', version: '>= 2.74', include_type: 'system'),
  dependency('sqlite3', version: '>= 3.38', include_type: 'system'),
  dependency('libpq', version: '>= 14', include_type: 'system'),
  dependency('jansson', version: '>= 2.14', include_type: 'system'),
  dependency('yajl', version: '>= 2.1', include_type: 'system'),
  dependency('yaml-0.1', include_type: 'system'),
  dependency('libcurl', version: '>= 7.85', include_type: 'system'),
  dependency('libcrypto', version: '>= 3.0', include_type: 'system'),
  dependency('dl'),
  dependency('threads'),
]
headers = include_directories('include', 'src')

subdir('src')
datadir = get_option('prefix') / get_option('datadir')
mbplan = executable('mbplan', cli_sources, dependencies: core, install: true,
  c_args: '-DMB_DATA_DIR="@0@"'.format(datadir))
subdir('share')
subdir('tests')
