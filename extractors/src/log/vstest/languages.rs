//! The words of `dotnet test` in each language of the .NET SDK but English.

/// The words of one language, as the SDK 10 prints them.
pub(super) struct Language {
    /// The texts that identify the language: those in the lines that name the assembly, count the
    /// test files, and give the terminal logger's total.
    pub(super) marks: [&'static str; 3],
    /// The words before the name of a passed, failed and skipped test.
    pub(super) verdicts: [&'static str; 3],
    /// The labels of a total's lines: all tests, passed, failed, skipped, and the duration.
    pub(super) totals: [&'static str; 5],
    /// The headings of a failure's message and stack trace.
    pub(super) headings: [&'static str; 2],
    /// The start of the line that says that the test host crashed.
    pub(super) aborted: &'static str,
}

/// Returns the mark at `index` of each language.
pub(super) const fn marks(index: usize) -> [&'static str; LANGUAGES.len()] {
    let mut marks = [""; LANGUAGES.len()];
    let mut language = 0;
    while language < marks.len() {
        marks[language] = LANGUAGES[language].marks[index];
        language += 1;
    }
    marks
}

pub(super) const LANGUAGES: &[Language] = &[
    // German
    Language {
        marks: ["Testlauf für ", "mit dem angegebenen Muster überein.", "Testzusammenfassung"],
        verdicts: ["Bestanden", "Fehler", "Übersprungen"],
        totals: ["Gesamtzahl Tests", "Bestanden", "Nicht bestanden", "Übersprungen", "Gesamtzeit"],
        headings: ["Fehlermeldung", "Stapelverfolgung"],
        aborted: "Der aktive Testlauf wurde abgebrochen",
    },
    // Czech
    Language {
        marks: ["Testovací běh pro ", "Celkový počet testovacích souborů", "Souhrn testu"],
        verdicts: ["Úspěšné", "Neúspěšné", "Přeskočeno"],
        totals: ["Celkový počet testů", "Úspěšné", "Neúspěšné", "Přeskočené", "Celkový čas"],
        headings: ["Chybová zpráva", "Trasování zásobníku"],
        aborted: "Aktivní testovací běh se přerušil",
    },
    // Spanish
    Language {
        marks: ["Serie de pruebas para ", "con el patrón especificado.", "Resumen de pruebas"],
        verdicts: ["Correctas", "Con error", "Omitidas"],
        totals: ["Pruebas totales", "Correcto", "Incorrecto", "Omitido", "Tiempo total"],
        headings: ["Mensaje de error", "Seguimiento de la pila"],
        aborted: "Se ha anulado la serie de pruebas activa",
    },
    // French
    Language {
        marks: ["Série de tests pour ", "au modèle spécifié.", "Récapitulatif du test"],
        verdicts: ["Réussi", "Échoué", "Ignoré"],
        totals: [
            "Nombre total de tests",
            "Réussi(s)",
            "Non réussi(s)",
            "Ignoré(s)",
            "Durée totale",
        ],
        headings: ["Message d'erreur", "Arborescence des appels de procédure"],
        aborted: "La série de tests active a été abandonnée",
    },
    // Italian
    Language {
        marks: ["Esecuzione dei test per ", "al criterio specificato.", "Riepilogo test"],
        verdicts: ["Superato", "Non superato", "Ignorato"],
        totals: ["Totale test", "Superati", "Non superati", "Ignorati", "Tempo totale"],
        headings: ["Messaggio di errore", "Analisi dello stack"],
        aborted: "L'esecuzione dei test attivi è stata interrotta",
    },
    // Japanese
    Language {
        marks: ["のテスト実行", "指定されたパターンと一致しました。", "テスト概要"],
        verdicts: ["成功", "失敗", "スキップ"],
        totals: ["テストの合計数", "成功", "失敗", "スキップ", "合計時間"],
        headings: ["エラー メッセージ", "スタック トレース"],
        aborted: "アクティブなテストの実行が中止されました",
    },
    // Korean
    Language {
        marks: ["에 대한 테스트 실행", "지정된 패턴과 일치한", "테스트 요약"],
        verdicts: ["통과", "실패", "건너뜀"],
        totals: ["총 테스트 수", "통과", "실패", "건너뜀", "총 시간"],
        headings: ["오류 메시지", "스택 추적"],
        aborted: "활성 테스트 실행이 중단되었습니다",
    },
    // Polish
    Language {
        marks: ["Przebieg testu dla: ", "Łączna liczba plików testowych", "Podsumowanie testu"],
        verdicts: ["Powodzenie", "Niepowodzenie", "Pominięto"],
        totals: [
            "Łączna liczba testów",
            "Zakończone pomyślnie",
            "Zakończone niepowodzeniem",
            "Pominięte",
            "Łączny czas",
        ],
        headings: ["Komunikat o błędzie", "Ślad stosu"],
        aborted: "Aktywny przebieg testu został przerwany",
    },
    // Portuguese
    Language {
        marks: ["Execução de teste para ", "ao padrão especificado.", "Resumo\u{a0}do teste"],
        verdicts: ["Aprovado", "Com falha", "Ignorado"],
        totals: ["Total de testes", "Aprovados", "Com falha", "Ignorados", "Tempo total"],
        headings: ["Mensagem de erro", "Rastreamento de pilha"],
        aborted: "A execução de teste ativa foi anulada",
    },
    // Russian
    Language {
        marks: ["Тестовый запуск для ", "Общее количество тестовых файлов", "Сводка теста"],
        verdicts: ["Пройден", "Не пройден", "Пропущен"],
        totals: ["Всего тестов", "Пройдено", "Не пройдено", "Пропущено", "Общее время"],
        headings: ["Сообщение об ошибке", "Трассировка стека"],
        aborted: "Активный тестовый запуск прерван",
    },
    // Turkish
    Language {
        marks: ["için test çalıştırması", "belirtilen desenle eşleşti.", "Test özeti"],
        verdicts: ["Başarılı", "Başarısız", "Atlandı"],
        totals: ["Toplam test sayısı", "Geçti", "Başarısız", "Atlandı", "Toplam süre"],
        headings: ["Hata İletisi", "Yığın İzleme"],
        aborted: "Etkin test çalıştırması iptal edildi",
    },
    // Simplified Chinese
    Language {
        marks: ["的测试运行", "与指定模式相匹配。", "测试摘要"],
        verdicts: ["已通过", "失败", "已跳过"],
        totals: ["测试总数", "通过数", "失败数", "跳过数", "总时间"],
        headings: ["错误消息", "堆栈跟踪"],
        aborted: "活动的测试运行已中止",
    },
    // Traditional Chinese
    Language {
        marks: [" 的測試回合 ", "與指定的模式相符。", "測試摘要"],
        verdicts: ["已通過", "失敗", "已跳過"],
        totals: ["測試數總計", "通過", "失敗", "跳過", "時間總計"],
        headings: ["錯誤訊息", "堆疊追蹤"],
        aborted: "使用中的測試回合已中止",
    },
];
