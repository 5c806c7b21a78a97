sources:
  - name: raw
    tables:
      - name: orders
        config: {event_time: created_at}
