# The defaults are those of Debian's PostgreSQL, for root. psql reads the same variables.
shop:
  target: prod
  outputs:
    prod:
      type: postgres
      host: "{{ env_var('PGHOST', '/var/run/postgresql') }}"
      port: "{{ env_var('PGPORT', '5432') | as_number }}"
      user: "{{ env_var('PGUSER', 'root') }}"
      password: "{{ env_var('PGPASSWORD', '') }}"
      dbname: mbplan_example
      schema: analytics
