# What is installed beside the program. docs/install.md lists it.

# The program writes its own man page, so a cross build that cannot run it has none.
if meson.can_run_host_binaries()
  custom_target('man', output: 'mbplan.1', command: [mbplan, 'help', '--format', 'man'],
    capture: true, install: true, install_dir: get_option('mandir') / 'man1')
endif

install_data('completions/mbplan.bash', rename: 'mbplan',
  install_dir: datadir / 'bash-completion/completions')
install_data('completions/_mbplan', install_dir: datadir / 'zsh/site-functions')
install_data('schema/mbplan.schema.json', install_dir: datadir / 'mbplan')
install_subdir('dbt', install_dir: datadir / 'mbplan')
install_subdir('dbt-example', install_dir: datadir / 'mbplan')
install_subdir('pipeline', install_dir: datadir / 'mbplan')
install_data('airflow/mbplan_dags.py', install_dir: datadir / 'mbplan/airflow')
install_data('dagster/mbplan_definitions.py', install_dir: datadir / 'mbplan/dagster')

foreach unit : ['mbplan-run', 'mbplan-report']
  configure_file(input: 'systemd' / unit + '.service.in', output: unit + '.service',
    configuration: {'bindir': get_option('prefix') / get_option('bindir')},
    install_dir: get_option('systemd_dir'))
  install_data('systemd' / unit + '.timer', install_dir: get_option('systemd_dir'))
endforeach

# As they lie in the source, so that their links hold.
install_data('../README.md', install_dir: datadir / 'doc/mbplan')
install_subdir('../docs', strip_directory: true, install_dir: datadir / 'doc/mbplan/docs')
