module function

go 1.24

require matchwright v0.0.0

replace matchwright => ./matchwright
