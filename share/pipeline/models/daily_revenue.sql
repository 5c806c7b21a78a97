-- The path of stores.csv starts at the project, wherever mbplan is started.
{{ config(event_time='day', batch_size='day') }}
select sold_at::date as day, region, count(*) as sales, sum(amount) as revenue
from {{ ref('hourly_sales') }}
left join read_csv('stores.csv') using (store)
group by all
