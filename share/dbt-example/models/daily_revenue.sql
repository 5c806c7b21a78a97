{{ config(materialized='incremental', incremental_strategy='microbatch',
          event_time='day', batch_size='day', unique_key='day') }}

select cast(ordered_at as date) as day, sum(total) as revenue
from {{ ref('orders') }}
group by 1
