# Only tests/fuzz/run builds these, with clang and its own flags. Every build declares them, so
# that the linters know how to compile them.
fuzzed = []
foreach folder : ['base', 'time', 'template', 'project', 'state', 'ledger', 'dialect', 'dbt', 'load']
  fuzzed += library.extract_objects(sources_in[folder])
endforeach

fuzz_options = declare_dependency(
  compile_args: '-DMB_FUZZ_FOLDER="@0@"'.format(meson.current_source_dir()),
  include_directories: headers, dependencies: libraries)
fuzz_support = static_library('fuzz', 'fuzz.c', 'shop.c', objects: fuzzed,
  dependencies: fuzz_options, build_by_default: false)
fuzz_json = static_library('mutate_json', 'mutate_json.c',
  dependencies: fuzz_options, build_by_default: false)

foreach name : ['time', 'template', 'selector', 'manifest', 'artifacts', 'lines', 'env', 'store',
                'text']
  executable('fuzz_' + name, 'fuzz_' + name + '.c', link_with: fuzz_support,
    link_whole: name in ['manifest', 'artifacts', 'lines', 'store'] ? fuzz_json : [],
    # Nothing refers to the ledger's compiled-in SQL by symbol.
    link_args: ['-fsanitize=fuzzer', '-Wl,--undefined=mb_sql_get_resource'] +
      (name == 'store' ? ['-Wl,--wrap=mb_secret_register'] : []),
    dependencies: fuzz_options, build_by_default: false)
endforeach
