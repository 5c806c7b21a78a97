-- The sales that have passed their audits, an hour at a time.
{{ config(event_time='sold_at', batch_size='hour', coalesce=24) }}
select id, sold_at, upper(store) as store, amount
from {{ ref('raw_sales') }}
