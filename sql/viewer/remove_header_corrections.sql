DELETE FROM msc.header_corrections WHERE header = ANY(%(headers)s::text[])
