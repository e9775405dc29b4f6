a: &x [1, 0x10, "two", ~]
b:
  - *x
  - c: |
      text
---
{"d": true}
