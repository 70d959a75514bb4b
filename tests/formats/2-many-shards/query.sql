SELECT id, total, LENGTH(note), MD5(note) FROM shop.orders ORDER BY id;
