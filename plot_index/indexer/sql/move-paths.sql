-- Changes every stored path that has moved. moves.c defines moved().
DELETE FROM files WHERE moved(path) IN (SELECT path FROM files);
UPDATE files SET path = moved(path), unit_path = ifnull(moved(unit_path), unit_path) WHERE moved(path) NOT NULL;
UPDATE OR REPLACE roots SET path = moved(path) WHERE moved(path) NOT NULL;
UPDATE units SET path = ifnull(moved(path), path), first_file = moved(first_file) WHERE moved(first_file) NOT NULL;
UPDATE parts SET path = moved(path) WHERE moved(path) NOT NULL;
UPDATE artifacts SET path = moved(path) WHERE moved(path) NOT NULL;
UPDATE problems SET file = moved(file) WHERE moved(file) NOT NULL;
