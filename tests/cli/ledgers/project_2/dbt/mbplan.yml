dbt: {command: "false", vars: {region: eu}}
