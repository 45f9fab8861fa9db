# My settings
owner: 真理
book:
  room: attic
  add:
    dry_run: yes
    copies: 3
    price: 19.90
    bought: 2024-01-31
    cover: covers/plain.png
    tags: [old, signed]
    labels: {shelf: top}
