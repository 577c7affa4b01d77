package table_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/table"
)

// formatColumns returns the name, kind and first cells of each column of d, or err, as text.
func formatColumns(d *qnn.Dataset, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	var columns []string
	for _, c := range qtest.Must(d.PreviewRows(4).GetColumns()) {
		cells := fmt.Sprint(c.Numbers)
		if c.Text != nil {
			cells = fmt.Sprint("[", strings.Join(c.Text, "|"), "]")
		}
		columns = append(columns, fmt.Sprint(c.Name, " ", c.Kind, c.Unit, cells))
	}
	return strings.Join(columns, ", ")
}

// repeatFormat concatenates format for each number from 0 to count-1.
func repeatFormat(count int, format string) string {
	var b strings.Builder
	for i := range count {
		fmt.Fprintf(&b, format, i)
	}
	return b.String()
}

func TestColumnInference(t *testing.T) {
	var none table.Options
	for _, c := range []struct {
		text                   string
		options                table.Options
		expected, expectedNote string
	}{
		{"a,y\n\"41,000\",p\n525,q\n", none, "a numeric[41000 525]", ""},
		{"a;b;y\n1.500;2,5;p\n3;4,5;q\n", none, "a numeric[1500 3], b numeric[2.5 4.5]", "decimal commas"},
		{"a,b,y\n1.234,\"2,4\",p\n2.345,u,q\n3.456,v,q\n", none, "a numeric[1.234 2.345 3.456], b categorical[2,4|u|v]", ""},
		{"a,b,y\n$5,5%,p\n\"-$1,200\",0,q\n7,12.5%,p\n", none, "a numeric$[5 -1200 7], b numeric%[5 0 12.5]", "numeric, in $"},
		{"a;y\n1.200,50 €;p\n3,00 €;q\n", none, "a numeric€[1200.5 3]", ""},

		{"a,y\n1,9007199254740993001\n2,9007199254740993002\n3,9007199254740993001\n", none, "y label[9007199254740993001|9007199254740993002|9007199254740993001]", "2 classes"},
		{"a,y\n1,007\n2,012\n3,007\n", none, "y label[007|012|007]", ""},
		{"a,y\n1,1.10\n2,1.9\n3,1.10\n4,1.9\n", none, "y label[1.10|1.9|1.10|1.9]", ""},
		{"a,y\n1,1．50\n2,2\n3,2\n4,1．50\n", none, "y label[1.50|2|2|1.50]", ""},
		{"a,y\n1,1.000e+00\n2,0.000e+00\n3,1.000e+00\n", none, "y label[1|0|1]", ""},
		{"a,zip,y\n1,02139,p\n2,94305,q\n3,02139,p\n", none, "zip categorical[02139|94305|02139]", ""},
		{"a,zip,y\n1,\"=\"\"02139\"\"\",p\n2,\"=\"\"94305\"\"\",q\n3,\"=\"\"02139\"\"\",p\n", none, "zip categorical[02139|94305|02139]", ""},
		{"a,y\n007,p\n12,q\n5,p\n", none, "a numeric[7 12 5]", ""},
		{"a,y\n00202,p\n00000,q\n00043,p\n", none, "a numeric[202 0 43]", ""},
		{"a,phone,y\n+1,+49301234567,p\n+2,+49307654321,q\n", none, "a numeric[1 2], phone identifier[+49301234567|+49307654321]", ""},
		{"t,a,y\n1:30,1,p\n12:05,2,q\n0:45,2,q\n", none, "t date[1:30|12:05|0:45]", ""},
		{"| a | y |\n|:--|---|\n| u | p |\n| v | q |\n| u | p |\n| v | p |\n", none, "a categorical[u|v|u|v], y label[p|q|p|p]", ""},
		{"n,a\nu,1.5\nv,2.5\nSource: survey,\n", none, "n categorical[u|v]", "Skipped the text from line 4"},
		{"n,d,a,b,y\nAl,u,1.5,2,p\nBo,v,2.5,3,q\n\nDi,v,,,q\nEd,u,,,p\n", none, "n categorical[Al|Bo|Di|Ed]", ""},
		{"n,a\nu,1.5\nv,2.5\n\n" + strings.Repeat("w,\n", 21), none, "n categorical[u|v|w|w]", "23 rows"},
		{"\"a\",\"c\",\"y\"\n1,NA,\"p\"\n2,\"NY\",\"q\"\n3,\"CA\",\"p\"\n", none, "c categorical[|NY|CA]", ""},
		{"a,c,y\n1,NA,p\n2,EMEA,q\n3,APAC,p\n", none, "c categorical[|EMEA|APAC]", "NA is missing"},
		{"a,y\n1,250.0\n2,250.00\n3,V45\n4,E81\n5,V45\n6,E81\n7,V45\n8,V45\n", table.Options{}, "y label[250.0|250.00|V45|E81]", ""},
		{"a,price\n1,$5\n2,$ -\n3,$5\n", none, "price numeric$[5 0 5]", "holds amounts"},
		{"@relation r\n@attribute a real\n@attribute y {p,q}\n@data\n1,p\n?,q\n1,p\n", none, "a numeric[1 NaN 1]", ""},
		{`{"a":1,"o":{"x":1},"y":"p"} {"a":2,"b":5,"o":null,"y":"q"}`, none, "a numeric[1 2], b numeric[NaN 5], o.x numeric[1 NaN], y label[p|q]", ""},
		{"a,lot,y\n1,12E3,p\n2,4F1A,q\n3,4F1A,p\n4,9B07,p\n", none, "lot categorical[12E3|4F1A|4F1A|9B07]", ""},
		{"n,y\n0,p\n1,q\n3+,p\n2,q\n", none, "n categorical[0|1|3+|2]", ""},
		{"n,y\n1,p\nunsure,q\n2,p\nunsure,q\n3,p\n", none, "n categorical[1|unsure|2|unsure]", ""},

		{"a,c,y\n1,NA,p\n2,EU,q\n3,AS,p\n", none, "c categorical[NA|EU|AS]", "NA is a code"},
		{"a,c,y\n1,NA,p\n2,EU,q\n3,AS,p\n", table.Options{Missing: []string{"NA"}}, "c categorical[|EU|AS]", "Missing cells: 1"},
		{"a,c,y\n1,NA,p\n2,EU,q\n3,AS,p\n4,,q\n", none, "c categorical[|EU|AS|]", "NA is missing"},
		{"a,c,y\n1,NA,p\n2,M,q\n3,F,p\n", none, "c categorical[|M|F]", "Missing cells: 1"},
		{"a,y\n1,NA\n2,EU\n3,AS\n4,EU\n", none, "y label[NA|EU|AS|EU]", ""},

		{"customer_id,a,y\n1001,4,p\n1007,5,q\n", none, "customer_id identifier[1001|1007]", ""},
		{"a,OrderID,y\n4,0012,p\n5,1e3x,q\n", none, "OrderID identifier[0012|1e3x]", ""},
		{"customer_id,a,y\n1001,4,p\n1007,5,q\n", table.Options{Numeric: []string{"customer_id"}}, "customer_id numeric[1001 1007]", ""},
		{"store_id,a,y\n7,4,p\n9,5,q\n7,5,q\n", none, "store_id categorical[7|9|7]", ""},
		{"ID,paid,y\n2.5,4,p\n3.5,5,q\n", none, "ID numeric[2.5 3.5], paid numeric[4 5]", ""},
		{"invoice no,room no,y\n8,4,p\n9,5,q\n3,4,q\n", none, "invoice no identifier[8|9|3], room no numeric[4 5 4]", ""},
		{"case,a,y\n" + repeatFormat(12, "%d,7,p\n") + "12,7,q\n", none, "case identifier[0|1|2|3]", "a number for each row"},
		{"year,a,y\n" + repeatFormat(12, "20%02d,7,p\n") + "2012,7,q\n", none, "year numeric[2000 2001 2002 2003]", "only counts the rows"},
		{"id,a,y\n'a  1',1,p\nb,2,q\n", none, "id identifier[a  1|b]", ""},

		{"a,day,month,y\n1,20240105,2024-01,p\n2,20240211,2024-02,q\n", none, "day date[20240105|20240211], month date[2024-01|2024-02]", ""},
		{"@relation r\n@attribute a real\n@attribute day date yyyyMMdd\n@attribute zip string\n@attribute y {p,q}\n@data\n1,20240105,94305,p\n2,20240211,94305,q\n",
			none, "day date[20240105|20240211], zip categorical[94305|94305]", ""},
		{`{"n":9007199254740993001,"zip":"94305","at":{"x":1},"tags":["u"],"ok":true}` + "\n" + `{"n":5,"zip":"94305","at":{"x":2},"tags":[],"ok":false}`,
			none, `n identifier[9007199254740993001|5], zip categorical[94305|94305], at.x numeric[1 2], tags categorical[["u"]|[]], ok label[true|false]`, ""},

		{"a,b,remarks\n1,u,ok\n2,v,ok\n", none, "remarks categorical[ok|ok]", "has only one value"},
		{"a,name\n1,u\n2,v\n3,w\n", none, "name categorical[u|v|w]", "There is no label"},
		{"a,age\n" + repeatFormat(25, "1,%d0\n1,10\n1,10\n"), none, "age numeric[0 10 10 10]", "holds measurements"},
		{"a,y\n" + repeatFormat(40, "1,%[1]d\n1,%[1]d\n"), none, "y label[0|0|1|1]", "40 classes"},

		{"# of visits,a,y\n3,1,p\n1,2,q\n", none, "# of visits numeric[3 1]", ""},
		{"# visits,a,y\n3,1,p\n1,2,q\n", table.Options{Header: true}, "visits numeric[3 1]", ""},
		{"a,b\nu,1,2.5\nv,3,4.5\nu,5,6.5\n", table.Options{LabelColumn: 1}, "label label[u|v|u], a numeric[1 3 5], b numeric[2.5 4.5 6.5]", ""},
		{"1\t2\tp\n3\t\t4\tq\n5\t6\t\t\tp\n", none, "x1 numeric[1 3 5], x2 numeric[2 4 6], label label[p|q|p]", "Repeated tabs"},
		{"a\tb\ty\t\n" + strings.Repeat("1\t2\tp\n", 1000) + "3\t\tq\n", none, "b numeric[2 2 2 2]", "Missing cells: 1"},
		{"1\t2\tp\n3\t\tq\n\t6\tp\n", none, "x1 numeric[1 3 NaN], x2 numeric[2 NaN 6]", ""},
		{"a,b,y\n1,2,p\n,,\n3,4,q\n\nSource: survey,,\n", none, "a numeric[1 3]", `Skipped the text from line 6 on, which begins "Source: survey".` + "\nSkipped 1 row of separators alone"},
		{"a,y\n1,p\n2,\"q\n\nr\"\n", none, "y label[p|q r]", ""},
		{"t (\xb0C),y\n1,caf\xe9\n2,th\xe9\n", table.Options{Encoding: "Windows-1252"}, "t (°C) numeric[1 2], y label[café|thé]", ""},
		{"\x91\xcc\x8fd,y\n1,\x94L\n2,\x8c\xa2\n", table.Options{Encoding: "shift_jis"}, "体重 numeric[1 2], y label[猫|犬]", ""},
	} {
		d, err := readText(c.text, c.options)
		if actual := formatColumns(d, err); !strings.Contains(actual, c.expected) || !strings.Contains(d.String(), c.expectedNote) {
			t.Errorf("%.70q: columns = %s, expected %s and the note %q; summary:\n%v", c.text, actual, c.expected, c.expectedNote, d)
		}
	}
}

func TestFooterOfLargeFile(t *testing.T) {
	d := qtest.Must(readText("a,b,y\n"+repeatFormat(200_000, "%d.5,1,p\n2,3,q\n")+"\nSource: survey\n", table.Options{}))
	if rowCount, _ := d.Dims(); rowCount != 400_000 || !strings.Contains(d.String(), "from line 400003 on") {
		t.Errorf("expected 400000 rows and a note on line 400003; actual:\n%v", d)
	}
}

func TestMarkedAndBlankCellsDiffer(t *testing.T) {
	for _, text := range []string{
		"m,y\nx,p\n,q\nX,p\n", "m,y\n1,p\n,q\n1,p\n", "@relation r\n@attribute m {t}\n@attribute y {p,q}\n@data\nt,p\n?,q\nt,p\n",
	} {
		d := qtest.Must(readText(text, table.Options{}))
		if actual := fmt.Sprint(d.X.RawMatrix().Data); actual != "[1 0 0 1 1 0]" {
			t.Errorf("%q: X = %s, expected a feature for the mark and one for blank", text, actual)
		}
		allBlank := qtest.Must(readText("a,m\n1,\n2,\n", table.Options{NoLabel: true}))
		if actual := fmt.Sprint(qtest.Must(d.Schema().Rows(allBlank)).RawMatrix().Data); actual != "[0 1 0 1]" {
			t.Errorf("%q: X of a blank column = %s, expected [0 1 0 1]", text, actual)
		}
	}
	twoValued, marked := qtest.Must(readText("m,y\nu,p\nv,q\n", table.Options{Header: true})), qtest.Must(readText("a,m\n1,v\n2,\n", table.Options{NoLabel: true}))
	if actual := fmt.Sprint(qtest.Must(twoValued.Schema().Rows(marked)).RawMatrix().Data); actual != "[0 1 NaN NaN]" {
		t.Errorf("X = %s, expected a blank to be missing for a model without that category", actual)
	}
}

func TestSecondFileFindsColumnsInAnyRole(t *testing.T) {
	for _, c := range []struct {
		first, second string
		options       table.Options
		expected      string
	}{
		{"id,a,y\n1,5,p\n2,6,q\n", "id,a,y\n7,5,q\n9,6,p\n", table.Options{Numeric: []string{"id"}}, "[7 5 9 6] [1 0]"},
		{"c,y\nNA,p\nEU,q\nAS,q\n", "c,y\nNA,p\nEU,q\n", table.Options{Header: true}, "[0 0 1 0 1 0] [0 1]"},
		{"c,y\nNA,p\nEU,q\nAS,q\n", "n,c,y\n1,NA,p\n2,NA,q\n", table.Options{Header: true}, "[0 0 1 0 0 1] [0 1]"},
		{"c,y\nNA,p\nEU,q\nAS,q\n", "n,c,y\n1,,p\n2,EU,q\n", table.Options{Header: true}, "[NaN NaN NaN 0 1 0] [0 1]"},
		{"c,y\nCA,p\nNY,q\n", "n,c,y\n1,NA,p\n2,NY,q\n3,CA,q\n", table.Options{Header: true}, "[NaN NaN 0 1 1 0] [0 1 1]"},
		{"a,y\n1,p\n2,q\n", "a,y\n5,q\n6,q\n", table.Options{}, "[5 6] [1 1]"},
		{"1,p\n2,q\n", "5,q\n6,q\n", table.Options{}, "[5 6] [1 1]"},
		{"1,0\n2,1\n3,2\n4,2\n", "5,2\n6,1\n7,0\n", table.Options{}, "[5 6 7] [2 1 0]"},
		{"1,p\n2,q\n", "a,class\n5,q\n6,q\n", table.Options{}, "[5 6] [1 1]"},
	} {
		matched, err := qtest.Must(readText(c.first, c.options)).Schema().Match(qtest.Must(readText(c.second, table.Options{})))
		if err != nil || fmt.Sprint(matched.X.RawMatrix().Data, matched.Y) != c.expected {
			t.Errorf("%q: result = %s, expected %s", c.second, formatResult(matched, err), c.expected)
		}
	}
}

func TestNumberMatchesOnlyOneCategory(t *testing.T) {
	versions := qtest.Must(readText("v,y\n1.1,p\n1.10,q\n", table.Options{Text: []string{"v"}}))
	_, err := versions.Schema().Match(qtest.Must(readText("v,y\n1.10,p\n1.2,q\n", table.Options{})))
	qtest.ExpectErrors(t, map[string]error{"the number 1.1 equals several of the model's categories": err})
}
