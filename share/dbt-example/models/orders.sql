{{ config(materialized='incremental', incremental_strategy='microbatch',
          event_time='ordered_at', batch_size='day', unique_key='id') }}

select id, status, total, created_at as ordered_at
from {{ source('raw', 'orders') }}
