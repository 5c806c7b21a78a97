{{ config(materialized='incremental', incremental_strategy='merge', unique_key='id') }}

select id, amount, paid_at
from {{ source('raw', 'payments') }}
{% if is_incremental() %}
where paid_at > (select max(paid_at) from {{ this }})
{% endif %}
