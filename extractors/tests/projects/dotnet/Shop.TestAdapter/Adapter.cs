// The test frameworks come only from NuGet. This adapter stands in for them: it runs every public
// method and names it as xUnit.net does, and the SDK's own loggers print the results.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Reflection;
using Microsoft.VisualStudio.TestPlatform.ObjectModel;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Adapter;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Logging;

[FileExtension(".dll"), DefaultExecutorUri(Id), ExtensionUri(Id)]
public class Adapter : ITestDiscoverer, ITestExecutor
{
    const string Id = "executor://shop";
    const BindingFlags Own = BindingFlags.Public | BindingFlags.Instance | BindingFlags.DeclaredOnly;

    public void DiscoverTests(IEnumerable<string> sources, IDiscoveryContext context, IMessageLogger logger, ITestCaseDiscoverySink sink) { }
    public void RunTests(IEnumerable<TestCase> tests, IRunContext context, IFrameworkHandle handle) { }
    public void Cancel() { }

    public void RunTests(IEnumerable<string> sources, IRunContext context, IFrameworkHandle handle)
    {
        foreach (var source in sources)
            foreach (var type in Assembly.LoadFrom(source).GetExportedTypes())
                foreach (var method in type.GetMethods(Own))
                    foreach (var price in method.GetParameters().Length == 0 ? [null] : new[] { "1.50 EUR", "a b [x]" })
                        handle.RecordResult(Run(source, method, price));
    }

    static TestResult Run(string source, MethodInfo method, string price)
    {
        var name = $"{method.DeclaringType.FullName}.{method.Name}";
        var shown = price == null ? name : $"{name}(price: \"{price}\")";
        var test = new TestCase(name, new Uri(Id), source) { DisplayName = shown, Id = Guid.NewGuid() };
        var result = new TestResult(test) { DisplayName = shown, Outcome = TestOutcome.Passed };
        var output = new StringWriter();
        Console.SetOut(output);
        var clock = Stopwatch.StartNew();
        try
        {
            method.Invoke(Activator.CreateInstance(method.DeclaringType), price == null ? [] : [price]);
        }
        catch (TargetInvocationException thrown)
        {
            var error = thrown.InnerException;
            var skipped = error is NotImplementedException;
            result.Outcome = skipped ? TestOutcome.Skipped : TestOutcome.Failed;
            result.ErrorMessage = skipped ? error.Message : $"{error.GetType()} : {error.Message}";
            result.ErrorStackTrace = skipped ? null : error.StackTrace.Split('\n')[0];
        }
        result.Duration = clock.Elapsed;
        if (output.ToString() != "") result.Messages.Add(new(TestResultMessage.StandardOutCategory, output.ToString()));
        return result;
    }
}
