-- The patients that msc_forget has removed, each with their encounters. `msc load` leaves their rows out.
CREATE TABLE IF NOT EXISTS msc_load.forgotten (source text NOT NULL, patient_id text NOT NULL, encounter_id text);
