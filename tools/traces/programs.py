"""The traced programs, all from Debian 12.

Each function writes an input to the working directory, and returns the command that processes it.
"""

import random
import subprocess
from itertools import pairwise
from pathlib import Path

from tools.traces import inputs
from tools.traces.inputs import made_by, saved

Command = list[str]


# Compilers


def gcc() -> Command:
    source = inputs.ZLIB_EXAMPLES / "example.c"
    made_by("gcc", "-E", "-P", str(source), name="input.i")
    return ["/usr/lib/gcc/x86_64-linux-gnu/12/cc1", "-quiet", "-fpreprocessed", "-O2", "-frandom-seed=1", "input.i"]


def llc() -> Command:
    functions = (subprocess.check_output(["llvm-stress-14", f"-seed={seed}", "-size=60"]) for seed in range(1, 60))
    parts = [saved(function, f"{number}.ll") for number, function in enumerate(functions)]
    return ["/usr/bin/llc-14", "-O2", "-o", "-", made_by("llvm-link-14", "-S", *parts)]


def ocaml() -> Command:
    source = saved(Path("/usr/lib/ocaml/camlinternalFormat.ml").read_bytes(), "input.ml")
    return ["/usr/bin/ocamlopt.opt", "-c", "-w", "-a", source]


def yosys() -> Command:
    script = "read_verilog /usr/share/yosys/xilinx/cells_sim.v; hierarchy -top DSP48E1; proc; opt; techmap; opt"
    return ["/usr/bin/yosys", "-qq", "-p", script]


def assembler() -> Command:
    source = made_by("gcc", "-O2", "-g", "-S", "-o", "-", str(inputs.ZLIB_EXAMPLES / "gun.c"))
    return ["/usr/bin/as", "-o", "output", source]


# Interpreters


def python() -> Command:
    source = inputs.PYTHON / "argparse.py"
    script = "import ast, sys; ast.unparse(ast.parse(open(sys.argv[1]).read()))"
    return ["/usr/bin/python3", "-S", "-B", "-P", "-c", script, str(source)]


def perl() -> Command:
    return ["/usr/bin/pod2text", "/usr/share/perl/5.36.0/CPAN.pm"]


def ruby() -> Command:
    script = "RDoc::Markup::ToHtml.new(RDoc::Options.new).convert(File.read(ARGV[0]).gsub(/^ *# ?/, ''))"
    library = "/usr/lib/ruby/3.1.0/optparse.rb"
    return ["/usr/bin/ruby", "--disable-gems", "-rrdoc", "-e", script, library]


def tcl() -> Command:
    """Tcl's calendar is written in Tcl."""
    script = """for {set i 1} {$i < 9999} {incr i} {
        set date [clock format [expr {$i * 7654321 % 2000000000}] -gmt 1 -format {%a %d %b %Y %H:%M}]
        clock add [clock scan $date -gmt 1 -base 0] [expr {$i % 40}] [lindex {days weeks months} [expr {$i % 3}]] -gmt 1
    }"""
    return ["/usr/bin/tclsh8.6", saved(script)]


def prolog() -> Command:
    """Loads the library for constraints, much of which is generated as it loads."""
    return ["/usr/bin/swipl", "--no-threads", "-g", "use_module(library(clpfd))", "-t", "halt"]


def awk(users: int) -> Command:
    script = "{ count[$1]++; total[$1] += $2 } END { for (user in count) print user, total[user] / count[user] }"
    return ["/usr/bin/mawk", script, inputs.log_lines(400_000, users)]


def lua(objects: int) -> Command:
    """Replaces records in a table, which keeps the garbage collector busy."""
    script = f"""math.randomseed(1)
        local records = {{}}
        for step = 1, 1e7 do
            local key = math.random(math.random({objects}))
            local old = records[key]
            if old and step % 4 > 0 then old.uses = old.uses + 1 else records[key] = {{uses = 0, born = step}} end
        end"""
    return ["/usr/bin/lua5.4", saved(script)]


def php(nodes: int) -> Command:
    """PageRank."""
    script = f"""<?php mt_srand(1);
        for ($i = 0; $i < {nodes}; $i++)
            for ($k = 0; $k < 6; $k++) $links[$i][] = mt_rand(0, mt_rand(0, {nodes} - 1));
        $rank = array_fill(0, {nodes}, 1.0);
        for ($step = 0; $step < 99; $step++) {{
            $next = array_fill(0, {nodes}, 0.15);
            foreach ($links as $from => $all) foreach ($all as $to) $next[$to] += 0.85 * $rank[$from] / 6;
            $rank = $next;
        }}"""
    return ["/usr/bin/php", "-n", saved(script)]


# Databases and documents


def sqlite() -> Command:
    """An order-entry workload: short statements, each parsed and planned."""
    pick = random.Random(0).randrange
    script = [
        "CREATE TABLE customer(id INTEGER PRIMARY KEY, name TEXT, city INT, balance REAL);",
        "CREATE TABLE sale(id INTEGER PRIMARY KEY, customer INT, item INT, price REAL);",
        "CREATE INDEX by_city ON customer(city); CREATE INDEX by_customer ON sale(customer, item);",
    ]
    for _ in range(4000):
        who, city, price = pick(400), pick(40), pick(9999) / 100
        statements = [
            f"INSERT OR REPLACE INTO customer VALUES({who}, 'name{pick(10**6)}', {city}, 0);",
            f"INSERT INTO sale(customer, item, price) VALUES({who}, {pick(100)}, {price});",
            f"UPDATE customer SET balance = balance + {price} WHERE id = {who};",
            f"SELECT item, sum(price) FROM sale WHERE customer = {who} GROUP BY item ORDER BY 2 DESC LIMIT 3;",
            f"SELECT name, price FROM customer c JOIN sale ON customer = c.id WHERE city = {city} AND price > {price};",
            f"DELETE FROM sale WHERE customer = {who} AND price < {price / 4};",
        ]
        script.append(statements[pick(len(statements))])
    saved("\n".join(script))
    return ["/usr/bin/sqlite3", "-init", "/dev/null", ":memory:", ".read input"]


def sqlite_scan(rows: int) -> Command:
    """Reports that scan a table and look up rows of a smaller one."""
    script = f"""
        CREATE TABLE item(id INTEGER PRIMARY KEY, name TEXT);
        CREATE TABLE sale(item INT, price INT, note TEXT);
        INSERT INTO item SELECT value, zeroblob(120) FROM generate_series(0, {rows // 4});
        INSERT INTO sale SELECT value * 7919 % {rows // 4}, value * 104729 % 997,
            zeroblob(40 + value * 31 % 200) FROM generate_series(1, {rows});"""
    Path("input.db").unlink(missing_ok=True)
    subprocess.run(["sqlite3", "input.db", script], check=True)
    pick = random.Random(0).randrange
    query = "SELECT count(name), sum(price) FROM sale CROSS JOIN item ON item.id = item WHERE price < {};"
    queries = "".join(query.format(pick(20, 200)) for _ in range(60))
    return ["/usr/bin/sqlite3", "-init", "/dev/null", "input.db", f"PRAGMA cache_size = 9999; {queries}"]


def ghostscript() -> Command:
    pages = made_by("groff", "-man", "-Tps", inputs.manual())
    return ["/usr/bin/gs", "-q", "-dBATCH", "-dNOPAUSE", "-sDEVICE=pdfwrite", "-sOutputFile=output", pages]


def xsltproc() -> Command:
    words = inputs.words()
    sections = (
        f"<section><title>{words[at]}</title><para>{' '.join(words[at : at + 30])}<emphasis>{words[at + 30]}</emphasis>"
        f"</para><itemizedlist><listitem><para><code>{words[at + 31]}</code></para></listitem></itemizedlist></section>"
        for at in range(0, 6000, 40)
    )
    style = "/usr/share/xml/docbook/stylesheet/docbook-xsl/html/docbook.xsl"
    return ["/usr/bin/xsltproc", "--nonet", style, saved(f"<article>{''.join(sections)}</article>")]


def vim() -> Command:
    """Indents a shell script, by rules that are written in Vim's own language."""
    script = saved(Path("/usr/bin/ldd").read_bytes() * 9, "input.sh")
    commands = ["--cmd", "filetype indent on", "-c", "normal gg=G", "-c", "q!"]
    return ["/usr/bin/vim", "-es", "-N", "-n", "-u", "NONE", "-i", "NONE", *commands, script]


def dot() -> Command:
    """Lays out many small graphs."""
    words = inputs.words()
    edges = [f'"{first}" -> "{second}";' for first, second in pairwise(words[:6000])]
    graphs = (f"digraph {{ {' '.join(edges[at : at + 12])} }}" for at in range(0, len(edges), 12))
    return ["/usr/bin/dot", "-Tsvg", saved("\n".join(graphs))]


def ctags() -> Command:
    sources = [*sorted(inputs.ZLIB_EXAMPLES.glob("*.c")), *sorted(Path("/usr/include/c++/12/bits").glob("stl_*.h"))]
    return ["/usr/bin/ctags-universal", "--sort=no", "--fields=*", "--kinds-all=*", "-f", "-", *map(str, sources)]


def sort(lines: int) -> Command:
    return ["/usr/bin/sort", "--parallel=1", inputs.log_lines(lines, lines)]


def bwa(bases: int) -> Command:
    genome, reads = inputs.genome(bases, 9000)
    subprocess.run(["bwa", "index", genome], check=True, capture_output=True)
    return ["/usr/bin/bwa", "fastmap", genome, reads]


# Search and solvers


def gnugo() -> Command:
    return ["/usr/games/gnugo", "--quiet", "--seed", "1", "--boardsize", "9", "--level", "5", "--benchmark", "30"]


def z3(jobs: int) -> Command:
    return ["/usr/bin/z3", inputs.job_shop(jobs, 10)]


def z3_bits() -> Command:
    """Many small questions about bit vectors, as a program verifier asks them."""
    return ["/usr/bin/z3", inputs.bit_vector_queries(900)]


def cvc5() -> Command:
    return ["/usr/bin/cvc5", inputs.job_shop(9, 9)]


def ngspice(stages: int) -> Command:
    """A ring oscillator."""
    lines = ["ring", "v1 vdd 0 1.2", ".model n nmos level=54", ".model p pmos level=54", ".ic v(s0)=0"]
    for stage in range(stages):
        ends = f"s{(stage + 1) % stages} s{stage}"
        lines += [f"mn{stage} {ends} 0 0 n w=1u l=0.1u", f"mp{stage} {ends} vdd vdd p w=2u l=0.1u"]
    lines += [".control", "set num_threads=1", "tran 5p 90n uic", ".endc", ".end"]
    return ["/usr/bin/ngspice", "-n", "-b", saved("\n".join(lines))]


def minisat(variables: int) -> Command:
    return ["/usr/bin/minisat", "-no-pre", "-verb=0", inputs.three_sat(variables)]


def cadical(variables: int) -> Command:
    return ["/usr/bin/cadical", "-q", inputs.three_sat(variables, 3)]


def picosat(variables: int) -> Command:
    return ["/usr/bin/picosat", inputs.three_sat(variables, 4)]


def glpk(rows: int) -> Command:
    return ["/usr/bin/glpsol", "--lp", inputs.packing_problem(rows)]


# Numerical work


def numeric(solver: str, size: int) -> Command:
    source = Path(__file__).with_name("numeric.c")
    subprocess.run(["gcc", "-O2", source, "-o", "numeric", "-lgsl", "-lgslcblas", "-lfftw3", "-lm"], check=True)
    return ["./numeric", solver, str(size), "0"]


def pari(digits: int) -> Command:
    return ["/usr/bin/gp", "-q", "-f", "-s", "64M", saved(f"default(realprecision, {digits}); Pi; quit")]


def number_fields() -> Command:
    script = "for(n = 2, 999, p = x^4 - n * x + 7; if(polisirreducible(p), bnfinit(p))); quit"
    return ["/usr/bin/gp", "-q", "-f", "-s", "64M", "--default", "nbthreads=1", saved(script)]


# Compressors


def xz() -> Command:
    return ["/usr/bin/xz", "-1", "-T1", "-c", saved(inputs.corpus(4_000_000))]


def bzip2() -> Command:
    return ["/usr/bin/bzip2", "-3", "-c", saved(inputs.corpus(4_000_000))]


def zstd() -> Command:
    options = ["-9", "--zstd=wlog=19,hlog=18", "--single-thread", "--no-asyncio", "-c"]
    return ["/usr/bin/zstd", *options, saved(inputs.corpus(4_000_000))]


def brotli() -> Command:
    return ["/usr/bin/brotli", "-q", "5", "-w", "19", "-c", saved(inputs.corpus(4_000_000))]


def x264() -> Command:
    options = ["--quiet", "--no-progress", "--threads=1", "--preset=veryfast", "--rc-lookahead=0", "--bframes=0"]
    return ["/usr/bin/x264", *options, "--input-res=480x272", "-o", "output.264", inputs.video(480, 272, 60)]
