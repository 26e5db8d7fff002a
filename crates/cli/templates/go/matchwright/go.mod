module matchwright

go 1.24
