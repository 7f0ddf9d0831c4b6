CREATE TABLE items (id INTEGER, name TEXT);
INSERT INTO items VALUES (1, 'it''s "one"'), (2, 'two');
