-- A number to four significant figures, which bounds how many distinct values a test can have.
CREATE OR REPLACE MACRO four_figures(number) AS printf('%.3e', number)::DOUBLE + 0
