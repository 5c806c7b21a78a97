sources:
  - name: raw
    config: {event_time: created_at}
    tables:
      - {name: orders, config: {loaded_at_field: loaded_at}}
      - name: payments
      - name: events
      - name: visits
      - name: rates
      - name: loads
