"""The words and names that teachers type, in several languages and in nonsense."""

from typing import NamedTuple

COLUMNS = ("en", "es", "pt", "fr", "de", "ru", "zh")
# Each entry has the languages in the order above, and a comma between a language's choices.
WORDS = {
    "name": "Name,Student,Student Name,Pupil,Learner|Nombre,Alumno,Estudiante|Nome,Aluno,"
    "Nome do aluno|Élève,Nom,Étudiant|Name,Schüler|ФИО,Ученик|姓名",
    "given": "First Name,First,Forename|Nombre,Nombres|Nome|Prénom|Vorname|Имя|名",
    "family": "Last Name,Last,Surname|Apellidos|Sobrenome|Nom|Nachname,Name|Фамилия|姓",
    "id": "ID,Student ID,Roll No,Adm No|Código,Matrícula,Cédula|Matrícula,RA|Matricule,"
    "N° étudiant|Matrikelnummer,Matr.-Nr.|Номер билета|学号",
    "email": "Email,E-mail|Correo|E-mail|Courriel|E-Mail|Почта|邮箱",
    "number": "No.,#,S/N|N°,No.|Nº|N°|Nr.|№|序号",
    "class": "Class,Class No.,Section|Curso,Sección|Turma|Classe|Klasse|Класс|班级",
    "room": "Room,Homeroom|Aula|Sala|Salle|Raum|Кабинет|教室",
    "born": "Born,YOB|Año de nacimiento|Ano de nascimento|Né en|Jahrgang|Год рождения|出生年份",
    "team": "Group,Team,Table|Grupo,Equipo|Grupo|Groupe|Gruppe|Группа|小组",
    "remarks": "Comments,Notes|Observaciones|Observações|Appréciation|Bemerkung|Примечание|备注",
    "remark": "see me,much improved|mejoró|melhorou|en progrès|verbessert|молодец|有进步",
    "homework": "HW,Homework,Assignment|Tarea,Taller|Lista,Tarefa|DM,Devoir|Hausaufgabe,Blatt"
    "|ДЗ|作业",
    "quiz": "Quiz,Q|Control,Quiz|Teste|Interro|Test|Тест|测验",
    "lab": "Lab,Practical|Práctica,Lab|Prática,Lab|TP|Praktikum|Лаб|实验",
    "test": "Test,Midterm,Unit Test|Parcial|Prova,P|DS,Contrôle|Klassenarbeit,KA|Контрольная|月考",
    "project": "Project,Essay,Term Paper|Proyecto|Trabalho|Projet,Exposé|Referat|Проект|项目",
    "oral": "Participation,Oral|Participación|Participação|Oral|Mitarbeit|Активность|平时",
    "exam": "Final,Final Exam,Exam|Examen,Final,Examen final|Exame,Prova final|Examen|Klausur"
    "|Экзамен|期末",
    "extra": "Extra Credit,Bonus|Puntos extra,Bono|Ponto extra,Bônus|Bonus|Bonus,Zusatzpunkte"
    "|Бонус|加分",
    "retake": "Retake,Resit,Redo|Recuperación|Recuperação|Rattrapage|Wiederholung|Пересдача|补考",
    "points": "Points Possible,Max,Out of,Max Marks,Points|Puntaje máximo,Puntos|Valor,Nota máxima"
    "|Barème,Sur|Max. Punkte,Punkte|Макс. балл|满分",
    "pts": "pts,points,marks|pts,puntos|pts,pontos|pts,points|P.,Punkte|б.|分",
    "weight": "Weight,Weighting|Peso,Ponderación|Peso|Coef,Coefficient|Gewicht,Faktor|Вес|权重",
    "date": "Date,Due|Fecha|Data|Date|Datum|Дата|日期",
    "sum": "Total,Sum,Pts|Total,Suma|Total,Soma|Total,Somme|Summe,Gesamt|Сумма,Всего|合计,总分",
    "average": "Avg,Average,Ave|Promedio,Media|Média|Moyenne,Moy.|Schnitt|Среднее|平均",
    "grade": "Grade,Final Grade,Overall,Result,Course Mark|Nota final,Definitiva|Nota final,"
    "Média final,MF|Note finale,Moyenne générale|Ergebnis,Endnote|Итог|总评",
    "percent": "%,Percent|%,Porcentaje|%|%|%,Prozent|%|百分比",
    "letter": "Letter,Letter Grade|Letra|Conceito|Mention|Stufe|Уровень|等级",
    "rank": "Rank,Position|Puesto|Posição|Rang|Platz|Место|名次",
    "mean": "Average,Class Average,Mean,Class Ave|Promedio,Media del grupo|Média,Média da turma"
    "|Moyenne,Moyenne de la classe|Durchschnitt,Mittelwert|Средний балл|平均分",
    "median": "Median|Mediana|Mediana|Médiane|Median|Медиана|中位数",
    "highest": "Highest,High,Best|Máxima|Maior nota|Note max|Maximum|Максимум|最高分",
    "lowest": "Lowest,Low,Min|Mínima|Menor nota|Note min|Minimum|Минимум|最低分",
    "count": "Count,Handed in|Entregados|Entregas|Effectif|Anzahl|Сдали|人数",
    "sd": "SD,Std Dev|Desviación|Desvio padrão|Écart-type|Standardabw.|Отклонение|标准差",
    "title": "Biology 9B,Ms Ortega's History|Biología 2B|Biologia 2º ano|SVT 4e B|Biologie 9b"
    "|Биология 9Б|生物成绩表",
    "term": "Fall 2026,Term 2|Segundo semestre 2026|2º bimestre 2026|Trimestre 2|1. Halbjahr 2026"
    "|2 четверть|2026年秋季",
}
GIVEN = (
    "Ann Bob Cy Di Ed Flo Gus Hal Ivy Jo Kit Lena Max Ned Omar Pia Raj Sam Tess Uma Mark Grace"
    "|Ana José Lucía Mateo Sofía Iván Inés Raúl Elena Diego Marta Óscar Paz Hugo"
    "|João Ana Luís Bia Caio Inês Davi Lara Tiago Célia Rui Vera Enzo Lívia"
    "|Léa Hugo Chloé Noé Inès Jules Zoé Rémi Maël Anaïs Luc Élise Yanis Margot"
    "|Jörg Mia Max Lena Finn Jana Nils Ute Emil Ida Lukas Özlem Paul Greta"
    "|Иван Пётр Олег Юрий Лев Егор Глеб Илья Анна Вера Ольга Нина"
    "|伟 芳 娜 敏 静 磊 洋 勇 杰 丽 明华 小雨 子涵 建国"
)
FAMILY = (
    "Lee Ray Dunn Fox Gray Cho Bell Eng O'Neil Patel Okafor Best Low Nguyen Smith-Hay Young"
    "|Arce Núñez Peña Ríos Soto Vega Mora Luna Ibáñez Cano Rey Díaz"
    "|Araújo Sá Lima Rocha Simões Melo Brito Pires Leão Dias Reis Falcão"
    "|Roux Petit Lefèvre Garnier Noël Faure Besson Diallo Perrin Marchal Benoît Caron"
    "|Müller Weiß Krause Vogt Böhm Lang Yilmaz Roth Jäger Haas Kuhn Seidel"
    "|Бойко Седых Ткач Черных Шевчук Ким Мельник Белых Гусак Руденко Цой Коваль"
    "|王 李 张 刘 陈 杨 黄 赵 周 吴 徐 孙"
)
SCALES = {"es": (10, 10, 5, 20, 100), "pt": (10, 10, 20, 100), "fr": (20,), "ru": (5, 10, 100)}
RATES = {"en": 36, "es": 12, "pt": 10, "fr": 9, "de": 8, "ru": 5, "zh": 5, "nonsense": 15}


class Language(NamedTuple):
    code: str
    words: dict
    """The one word that this teacher uses for each thing."""
    given_names: list
    family_names: list

    @property
    def has_meaning(self):
        return self.code != "nonsense"

    @property
    def has_decimal_comma(self):
        return self.code in ("es", "pt", "fr", "de", "ru", "nonsense")

    @property
    def scales(self):
        """What a mark is out of, where every piece of work is marked alike."""
        return SCALES.get(self.code, (100, 100, 10, 20))


def pick_language(rng):
    (code,) = rng.choices(list(RATES), list(RATES.values()))
    place = COLUMNS.index(code) if code in COLUMNS else 0
    if code == "nonsense":
        stems = [a + b + c for a in "bdfgkvz" for b in "aiou" for c in ("lp", "mk", "rv", "zz")]
        endings = ("", "o", "en", "ika")
        drawn = rng.sample(stems, len(WORDS))
        words = {key: (drawn.pop() + rng.choice(endings)).title() for key in WORDS}
    else:
        words = {key: rng.choice(row.split("|")[place].split(",")) for key, row in WORDS.items()}
    return Language(code, words, GIVEN.split("|")[place].split(), FAMILY.split("|")[place].split())
